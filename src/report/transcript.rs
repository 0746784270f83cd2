//! Lists the raw record of a finding: its commands, its prompts and the compiler's IR.

use std::time::Duration;

use similar::TextDiff;

use crate::domain::{Finding, Measurement, Origin};

/// After this long, a diff settles for more changes than it needs.
const PATIENCE: Duration = Duration::from_millis(200);

/// The exact commands and what they printed, and then how the program was made.
pub fn transcript(finding: &Finding) -> Vec<String> {
    let judgement = &finding.judgement;
    let reference_role = if judgement.against.is_some() {
        "reference, on the parent"
    } else {
        "reference"
    };

    let mut lines = compile("suspect", &judgement.suspect);
    lines.extend(compile(reference_role, &judgement.reference));
    lines.extend(generation(&finding.program.origin));
    lines
}

fn compile(role: &str, side: &Measurement) -> Vec<String> {
    let compiler = &side.compiler;
    let heading = format!(
        "# {role}: {} {} for {}, {}",
        compiler.family,
        compiler.version(),
        compiler.target.as_deref().unwrap_or("?"),
        side.outcome
    );

    let mut lines = vec![heading, format!("$ {}", side.line)];
    lines.extend(side.output.lines().map(String::from));
    lines
}

/// What a program's generator was told, and what a model replied.
fn generation(origin: &Origin) -> Vec<String> {
    let mut text = String::new();
    if !origin.options.is_empty() {
        text += &format!("# generated with {}\n", origin.options.join(" "));
    }

    if let Some(model) = &origin.model
        && let Some(exchange) = &origin.exchange
    {
        text += &format!(
            "# the prompt to {model}, of {} tokens\n{}\n",
            exchange.prompt_tokens,
            exchange.prompt.trim_end()
        );
        text += &format!(
            "# its reply, of {} tokens, in {:.1} s\n{}",
            exchange.reply_tokens, exchange.seconds, exchange.reply
        );
    }
    text.lines().map(String::from).collect()
}

/// A heading that names the pass where the builds part, and then what that pass does to the IR.
pub fn parting(finding: &Finding) -> Vec<String> {
    let Some(parting) = finding.parting() else {
        return Vec::new();
    };

    let mut lines = vec![format!("# the builds part at {}", parting.place())];
    lines.extend(diff_of(&parting.before, &parting.after));
    lines
}

/// The IR before and after the pass, as the lines of a unified diff.
pub(super) fn diff_of(before: &str, after: &str) -> Vec<String> {
    let diff = TextDiff::configure()
        .timeout(PATIENCE)
        .diff_lines(before, after)
        .unified_diff()
        .missing_newline_hint(false)
        .to_string();
    diff.lines().map(String::from).collect()
}
