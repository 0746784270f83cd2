//! Remembers the latest answers to a costly question, so that asking again costs nothing.

use std::collections::VecDeque;

use parking_lot::Mutex;

pub struct Recent<K, V> {
    capacity: usize,
    /// The newest is last.
    entries: Mutex<VecDeque<(K, V)>>,
}

impl<K: PartialEq, V: Clone> Recent<K, V> {
    pub fn new(capacity: usize) -> Self {
        Self {
            capacity,
            entries: Mutex::default(),
        }
    }

    pub fn get(&self, key: &K) -> Option<V> {
        let entries = self.entries.lock();
        let (_, value) = entries.iter().rfind(|(known, _)| known == key)?;
        Some(value.clone())
    }

    pub fn insert(&self, key: K, value: V) {
        let mut entries = self.entries.lock();
        if entries.len() == self.capacity {
            entries.pop_front();
        }
        entries.push_back((key, value));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_answer_gives_way() {
        let recent = Recent::new(2);
        for (key, value) in [("a", 1), ("b", 2), ("c", 3)] {
            recent.insert(key, value);
        }

        assert_eq!(
            ["a", "b", "c"].map(|key| recent.get(&key)),
            [None, Some(2), Some(3)]
        );
    }
}
