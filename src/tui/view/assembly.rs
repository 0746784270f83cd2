//! The Assembly tab: the two builds' code, side by side.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::text::{Line, Span};

use super::text::{self, fit, plain, span};
use crate::report::{self, AssemblyRow, Cell};
use crate::tui::app::Detail;
use crate::tui::theme::{Ink, Ui};

/// From this width of a side, an instruction's bytes are shown, and not only how many there are.
const SHOWS_BYTES: usize = 56;
const HEX_WIDTH: usize = 14;

/// From this width of a side, the bytes get more room.
const SHOWS_MORE_BYTES: usize = 70;
const WIDE_HEX_WIDTH: usize = 22;

/// What one build has on a line.
type Side = Vec<Span<'static>>;

/// Draws the tab, and gives how many rows it has, with its heading.
pub fn draw(
    frame: &mut Frame,
    area: Rect,
    detail: &mut Detail,
    lit_line: Option<usize>,
    ui: &Ui,
) -> usize {
    let [heading, list] = Layout::vertical([Length(1), Fill(1)]).areas(area);
    let window = detail.tab_scroll.window(detail.assembly.len(), list.height);
    let listing = Listing {
        side_width: usize::from(area.width).saturating_sub(1) / 2,
        scrolled_by: detail.tab_scroll.left,
        lit_line,
        ui,
    };

    let [suspect, reference] = report::side_names(&detail.finding);
    let names = listing.join(listing.heading(&reference), listing.heading(&suspect));
    text::put_line(frame, heading, names);

    let rows = detail.assembly[window].iter();
    text::put(frame, list, rows.map(|row| listing.row(row)));
    detail.assembly.len() + 1
}

/// How the rows are laid out.
struct Listing<'a> {
    side_width: usize,
    /// So many characters of each instruction are scrolled out of view.
    scrolled_by: usize,
    /// The instructions of this line of the source stand out.
    lit_line: Option<usize>,
    ui: &'a Ui,
}

impl Listing<'_> {
    fn row(&self, row: &AssemblyRow) -> Line<'static> {
        match row {
            AssemblyRow::Function(name, [reference, suspect]) => self.join(
                self.function(name, *reference),
                self.function(name, *suspect),
            ),
            AssemblyRow::Code([reference, suspect]) => self.join(
                self.instruction(reference.as_ref(), '-', self.ui.shrank),
                self.instruction(suspect.as_ref(), '+', self.ui.grew),
            ),
        }
    }

    fn join(&self, reference: Side, suspect: Side) -> Line<'static> {
        let mut spans = reference;
        spans.push(span("│", self.ui.border));
        spans.extend(suspect);
        spans.into()
    }

    fn heading(&self, build: &str) -> Side {
        vec![span(
            fit(&format!(" {build}"), self.side_width),
            self.ui.dim,
        )]
    }

    fn function(&self, name: &str, size: Option<u64>) -> Side {
        let words = match size {
            Some(size) => format!("{size:>4} B {name}"),
            None => String::new(),
        };
        vec![span(fit(&words, self.side_width), self.ui.accent)]
    }

    /// The instruction gets `mark` and `ink` only if it differs from the other side's.
    fn instruction(&self, cell: Option<&Cell>, mark: char, ink: Ink) -> Side {
        let Some(cell) = cell else {
            return vec![plain(fit("", self.side_width))];
        };
        let mark = if cell.differs { mark } else { ' ' };
        let is_lit = cell.line.is_some() && cell.line == self.lit_line;
        let ink = if is_lit {
            self.ui.selection
        } else if cell.differs {
            ink
        } else {
            Ink::default()
        };

        let pointer = if is_lit { '▸' } else { ' ' };
        let gutter = format!("{:>3x}{pointer}{}", cell.offset, self.bytes(&cell.bytes));
        let mut code = String::from(mark);
        code.extend(cell.text.chars().skip(self.scrolled_by));

        let room = self.side_width.saturating_sub(gutter.chars().count());
        vec![span(gutter, self.ui.dim), span(fit(&code, room), ink)]
    }

    fn bytes(&self, bytes: &[u8]) -> String {
        let width = match self.side_width {
            SHOWS_MORE_BYTES.. => WIDE_HEX_WIDTH,
            SHOWS_BYTES.. => HEX_WIDTH,
            _ => return format!("{:>2}", bytes.len()),
        };

        let hex: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        fit(&hex, width)
    }
}
