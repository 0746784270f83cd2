//! The dialog that offers a list to choose from.

use tui_input::Input;

use super::dialog::Then;
use super::{App, Dialog, Scroll};

pub struct Picker {
    pub title: String,
    items: Vec<Item>,
    /// The text that narrows the list.
    pub typed: Input,
    pub scroll: Scroll,
    /// This is given the index of the chosen item.
    then: Then<usize>,
}

/// A row of the list.
#[derive(Clone)]
pub struct Item {
    pub name: String,
    pub about: String,
}

/// A row of the list, and the value that choosing it gives.
pub struct Choice<T> {
    value: T,
    item: Item,
}

impl<T> Choice<T> {
    pub fn new(value: T, name: impl ToString) -> Self {
        let item = Item {
            name: name.to_string(),
            about: String::new(),
        };
        Self { value, item }
    }

    /// Adds a few words to show beside the name.
    pub fn about(mut self, about: impl Into<String>) -> Self {
        self.item.about = about.into();
        self
    }
}

impl Picker {
    pub fn shown(&self) -> Vec<&Item> {
        let indices = self.shown_indices().into_iter();
        indices.map(|index| &self.items[index]).collect()
    }

    /// The items whose names hold what was typed. Those that start with it come first.
    fn shown_indices(&self) -> Vec<usize> {
        let typed = self.typed.value();
        let mut indices: Vec<usize> = (0..self.items.len())
            .filter(|&index| self.items[index].name.contains(typed))
            .collect();

        indices.sort_by_key(|&index| !self.items[index].name.starts_with(typed));
        indices
    }
}

impl App {
    /// Offers the choices, and gives the value of the chosen one to `then`.
    pub(super) fn pick<T: Send + 'static>(
        &mut self,
        title: impl Into<String>,
        choices: impl IntoIterator<Item = Choice<T>>,
        then: impl FnOnce(&mut Self, T) + Send + 'static,
    ) {
        self.pick_from_row(title, choices, 0, then);
    }

    /// Like [`App::pick`], with the cursor on `row` at first.
    pub(super) fn pick_from_row<T: Send + 'static>(
        &mut self,
        title: impl Into<String>,
        choices: impl IntoIterator<Item = Choice<T>>,
        row: usize,
        then: impl FnOnce(&mut Self, T) + Send + 'static,
    ) {
        let mut values = Vec::new();
        let mut items = Vec::new();
        for choice in choices {
            values.push(choice.value);
            items.push(choice.item);
        }

        let mut scroll = Scroll::default();
        scroll.cursor = row;
        self.dialog = Some(Dialog::Pick(Picker {
            title: title.into(),
            items,
            typed: Input::default(),
            scroll,
            then: Box::new(move |app, index| then(app, values.swap_remove(index))),
        }));
    }

    /// Takes the item under the cursor. The list stays open if nothing matches what was typed.
    pub(super) fn accept_pick(&mut self, picker: Picker) {
        match picker.shown_indices().get(picker.scroll.cursor) {
            Some(&index) => (picker.then)(self, index),
            None => self.dialog = Some(Dialog::Pick(picker)),
        }
    }
}
