//! Shows where two images differ, as a tree that opens down to the listings of a function.

use std::path::PathBuf;
use std::sync::Arc;

use super::picker::Choice;
use super::{App, Slot, Topic};
use crate::commands::{Env, diff};
use crate::domain::{grouped, signed};
use crate::report::diff::{Difference, Grouping, Row};
use crate::toolchain::with_home;

/// A branch shows so many of its rows, those that have changed most. One more stands for the rest.
const MOST_ROWS: usize = 200;

const BAR_WIDTH: u64 = 10;
const NAME_WIDTH: usize = 36;

pub struct ImageTree {
    images: Arc<([PathBuf; 2], Difference)>,
    /// The rows that are in view, each followed by its children.
    nodes: Vec<Node>,
    cursor: usize,
}

#[derive(Clone)]
struct Node {
    row: Row,
    depth: usize,
    /// The rows that lead to it, with its own. It has the bytes that are in them all.
    path: Vec<(Grouping, String)>,
    content: Content,
}

#[derive(Clone, Copy, PartialEq)]
enum Content {
    Rows(Grouping),
    Listings,
    Nothing,
}

impl Node {
    fn within(&self) -> Vec<(Grouping, &str)> {
        self.path
            .iter()
            .map(|(grouping, name)| (*grouping, name.as_str()))
            .collect()
    }

    fn children(&self, difference: &Difference, grouping: Grouping) -> Vec<Node> {
        let mut rows = difference.rows(grouping, &self.within());
        rows.sort_by_key(|row| std::cmp::Reverse(row.growth().abs()));
        let rest = rows.split_off(rows.len().min(MOST_ROWS));

        let child = |row: Row, content| Node {
            depth: self.depth + 1,
            path: [&self.path[..], &[(grouping, row.name.clone())]].concat(),
            row,
            content,
        };
        let content = match grouping {
            Grouping::Symbol => Content::Listings,
            Grouping::Section | Grouping::Source => Content::Rows(Grouping::Symbol),
        };

        let others =
            (!rest.is_empty()).then(|| Row::sum(format!("[{} others]", rest.len()), &rest));
        let listed = rows.into_iter().map(|row| child(row, content));
        listed
            .chain(others.map(|row| child(row, Content::Nothing)))
            .collect()
    }
}

impl ImageTree {
    fn new(paths: [PathBuf; 2], difference: Difference) -> Self {
        let top = |row, content| Node {
            row,
            depth: 0,
            path: Vec::new(),
            content,
        };
        let branch = |name: &str, grouping| {
            top(
                Row {
                    name: name.to_owned(),
                    ..difference.judged()
                },
                Content::Rows(grouping),
            )
        };

        let mut nodes = vec![
            top(difference.flash(), Content::Nothing),
            top(difference.ram(), Content::Nothing),
        ];
        nodes.extend(
            difference
                .has_sources()
                .then(|| branch("by source", Grouping::Source)),
        );
        nodes.push(branch("by symbol", Grouping::Symbol));

        let sections = branch("by section", Grouping::Section);
        let cursor = nodes.len();
        nodes.push(sections.clone());
        nodes.extend(sections.children(&difference, Grouping::Section));

        Self {
            images: Arc::new((paths, difference)),
            nodes,
            cursor,
        }
    }

    /// How many nodes are in view below the one at `place`.
    fn open_below(&self, place: usize) -> usize {
        let later = self.nodes[place + 1..].iter();
        later
            .take_while(|node| node.depth > self.nodes[place].depth)
            .count()
    }

    fn choice(&self, place: usize, largest: u64) -> Choice<Option<usize>> {
        let Node {
            row,
            depth,
            content,
            ..
        } = &self.nodes[place];
        let mark = match content {
            Content::Rows(_) if self.open_below(place) > 0 => '▾',
            Content::Rows(_) => '▸',
            Content::Listings | Content::Nothing => ' ',
        };

        let length = row
            .growth()
            .unsigned_abs()
            .saturating_mul(BAR_WIDTH)
            .div_ceil(largest) as usize;
        let bar = if row.growth() > 0 { "█" } else { "░" }.repeat(length);
        let width = BAR_WIDTH as usize;

        let name = format!(
            "{}{mark} {}",
            " ".repeat(*depth),
            row.name_within(NAME_WIDTH)
        );
        Choice::new(Some(place), name).about(format!(
            "{:>10} {:>8} {bar:<width$} {}",
            grouped(row.new),
            signed(row.growth()),
            row.fate()
        ))
    }
}

impl App {
    pub(super) fn ask_images(&mut self) {
        if self.image_tree.is_some() {
            self.show_image_tree()
        } else {
            self.ask_image_paths()
        }
    }

    fn ask_image_paths(&mut self) {
        let [old, new] = self
            .image_tree
            .as_ref()
            .map(|tree| tree.images.1.names.clone())
            .unwrap_or_default();

        self.prompt("The old image, object or archive", old, |app, old| {
            app.prompt("The new one", new, move |app, new| {
                let paths = [with_home(&old), with_home(&new)];
                let work = move |env: &Env| {
                    diff::diff(env, &paths).map(|found| ImageTree::new(paths, found))
                };

                app.spawn(Slot::Act, "reading", work, |app, tree| {
                    app.image_tree = Some(tree);
                    app.show_image_tree();
                });
            });
        });
    }

    pub(super) fn show_image_tree(&mut self) {
        let Some(tree) = &self.image_tree else { return };
        let [old, new] = &tree.images.1.names;

        let largest = tree
            .nodes
            .iter()
            .map(|node| node.row.growth().unsigned_abs())
            .max()
            .unwrap_or(0)
            .max(1);
        let mut choices: Vec<_> = (0..tree.nodes.len())
            .map(|place| tree.choice(place, largest))
            .collect();
        choices.push(Choice::new(None, "read them again, or others"));

        self.pick_from_row(
            format!("{new} against {old}"),
            choices,
            tree.cursor,
            |app, place| match place {
                Some(place) => app.open_image_node(place),
                None => app.ask_image_paths(),
            },
        );
    }

    fn open_image_node(&mut self, place: usize) {
        let Some(tree) = &mut self.image_tree else {
            return;
        };
        let Some(node) = tree.nodes.get(place).cloned() else {
            return;
        };
        let images = Arc::clone(&tree.images);
        let open = tree.open_below(place);
        tree.cursor = place;

        match node.content {
            Content::Rows(grouping) if open == 0 => {
                let work = move |_: &Env| Ok(node.children(&images.1, grouping));

                self.spawn(Slot::Menu, "reading", work, move |app, children| {
                    if let Some(tree) = app
                        .image_tree
                        .as_mut()
                        .filter(|tree| place < tree.nodes.len())
                    {
                        tree.nodes.splice(place + 1..place + 1, children);
                    }
                    app.show_image_tree();
                });
            }
            Content::Rows(_) | Content::Nothing => {
                tree.nodes.drain(place + 1..place + 1 + open);
                self.show_image_tree();
            }
            Content::Listings => {
                let title = format!(
                    "{}: {}",
                    node.row.name_within(NAME_WIDTH),
                    node.row.change()
                );
                let work = move |_: &Env| diff::listings(&images.0, &images.1, &node.within());

                self.attempt(Slot::Menu, "decoding", work, |app, lines| match lines {
                    Ok(lines) => app.page_about(Topic::Listings, title, lines),
                    Err(error) => {
                        app.show_image_tree();
                        app.fail(&error);
                    }
                });
            }
        }
    }
}
