//! Works out which blocks of a function have run.
//!
//! Only some arcs of its graph have a counter. The others form a tree, and their counts follow from
//! the rule that all that enters a block leaves it.

/// A function's first two blocks are its entry and its exit.
const ENTRY: usize = 0;
const EXIT: usize = 1;

#[derive(Debug, Clone, Copy)]
pub struct Arc {
    pub from: u32,
    pub to: u32,
    pub has_counter: bool,
}

#[derive(Debug, Default)]
pub struct Flow {
    block_count: usize,
    /// The arcs with counters, in the order of those.
    counted: Vec<Arc>,
    /// The other arcs. Each comes with the one of its blocks whose other arcs are known by then.
    derived: Vec<(Arc, u32)>,
}

impl Flow {
    /// `None` if an arc leads to no block.
    pub fn new(block_count: usize, arcs: &[Arc]) -> Option<Self> {
        if arcs
            .iter()
            .any(|arc| arc.from.max(arc.to) as usize >= block_count)
        {
            return None;
        }
        let (counted, tree): (Vec<Arc>, Vec<Arc>) = arcs.iter().partition(|arc| arc.has_counter);

        // For each block: how many of its arcs are unknown, and the sum of their numbers. Where
        // one is left, that sum is its number.
        let mut unknown = vec![(0, 0); block_count];
        for (number, arc) in tree.iter().enumerate() {
            for block in ends(*arc) {
                unknown[block] = (unknown[block].0 + 1, unknown[block].1 + number);
            }
        }

        let mut derived = Vec::new();
        let mut leaves: Vec<usize> = (0..block_count).collect();
        while let Some(leaf) = leaves.pop() {
            let (1, number) = unknown[leaf] else {
                continue;
            };

            derived.push((tree[number], leaf as u32));
            for block in ends(tree[number]) {
                unknown[block] = (unknown[block].0 - 1, unknown[block].1 - number);
                leaves.push(block);
            }
        }

        Some(Self {
            block_count,
            counted,
            derived,
        })
    }

    /// Whether each block has run, given the function's counters.
    pub fn blocks_run(&self, counters: impl Iterator<Item = i64>) -> Vec<bool> {
        let mut has_run = vec![false; self.block_count];
        // What has entered each block, less what has left it.
        let mut surplus = vec![0_i64; self.block_count];

        let mut take = |arc: Arc, count: i64, surplus: &mut [i64]| {
            let [from, to] = ends(arc);
            surplus[from] = surplus[from].wrapping_sub(count);
            surplus[to] = surplus[to].wrapping_add(count);

            has_run[arc.from as usize] |= count > 0;
            has_run[arc.to as usize] |= count > 0;
        };

        for (&arc, count) in self.counted.iter().zip(counters) {
            take(arc, count, &mut surplus);
        }
        for &(arc, block) in &self.derived {
            let left = surplus[block as usize];
            let leaves_it = ends(arc)[0] == block as usize;
            take(
                arc,
                if leaves_it { left } else { left.wrapping_neg() },
                &mut surplus,
            );
        }
        has_run
    }
}

/// The exit counts as the entry, since a function is left as often as it is entered.
fn ends(arc: Arc) -> [usize; 2] {
    let block = |number: u32| {
        if number as usize == EXIT {
            ENTRY
        } else {
            number as usize
        }
    };
    [block(arc.from), block(arc.to)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_arcs_with_no_counter_follow_from_the_others() {
        // Block 2 tests, 3 and 4 are its arms, and 5 returns.
        let arcs = [
            (0, 2, true),
            (2, 3, true),
            (2, 4, false),
            (3, 5, false),
            (4, 5, false),
            (5, 1, false),
        ];
        let arcs = arcs.map(|(from, to, has_counter)| Arc {
            from,
            to,
            has_counter,
        });
        let flow = Flow::new(6, &arcs).unwrap();

        let arms_run =
            |calls, first_arm| flow.blocks_run([calls, first_arm].into_iter())[3..].to_vec();
        assert_eq!(arms_run(3, 3), [true, false, true]);
        assert_eq!(arms_run(3, 0), [false, true, true]);
        assert_eq!(arms_run(3, 1), [true, true, true]);
        assert_eq!(arms_run(0, 0), [false, false, false]);
        assert!(Flow::new(5, &arcs).is_none());
    }
}
