//! Edits the flags of both builds in place, and compiles as the user types.

use tui_input::Input;

use super::jobs::NO_LABEL;
use super::{App, Dialog, Slot};
use crate::commands::{Env, Untrusted, inspect};
use crate::domain::{Finding, Judgement, Problem};

/// In each pair the suspect comes first.
pub struct FlagsEditor {
    finding: Box<Finding>,
    pub compilers: [String; 2],
    pub inputs: [Input; 2],
    /// The input that takes the keys.
    pub row: usize,
    /// What the latest flags that were compiled give, or why they can't be.
    pub outcome: Result<Box<Judgement>, String>,
}

impl FlagsEditor {
    fn flags(&self) -> [String; 2] {
        self.inputs.each_ref().map(|input| input.value().to_owned())
    }
}

impl App {
    pub(super) fn edit_flags(&mut self) {
        let Some(finding) = self.require_finding() else {
            return;
        };
        let sides = finding.judgement.sides();
        let parts = sides.map(|side| inspect::compiler_and_flags(&side.build));

        self.dialog = Some(Dialog::Flags(FlagsEditor {
            compilers: parts.clone().map(|[compiler, _]| compiler),
            inputs: parts.map(|[_, flags]| Input::new(flags)),
            row: 0,
            outcome: Ok(Box::new(finding.judgement.clone())),
            finding: Box::new(finding),
        }));
    }

    /// Each key cancels the compiles of the one before.
    pub(super) fn try_flags(&mut self, editor: &FlagsEditor) {
        let (finding, flags) = (editor.finding.clone(), editor.flags());
        let work = move |env: &Env| inspect::try_flags(env, &finding, &flags);

        self.attempt(Slot::Flags, NO_LABEL, work, |app, judged| {
            let Some(Dialog::Flags(editor)) = &mut app.dialog else {
                return;
            };
            match judged {
                Ok(finding) => editor.outcome = Ok(Box::new(finding.judgement)),
                Err(error) if error.is::<Untrusted>() => app.fail(&error),
                Err(error) => editor.outcome = Err(Problem::of(&error).message),
            }
        });
    }

    pub(super) fn keep_flags(&mut self, editor: FlagsEditor) {
        self.jobs.cancel(Slot::Flags);

        let (finding, flags) = (editor.finding.clone(), editor.flags());
        let work = move |env: &Env| inspect::keep_flags(env, &finding, &flags);

        self.attempt(Slot::Act, "compiling", work, move |app, kept| match kept {
            Ok(finding) => app.show(finding),
            Err(error) if error.is::<Untrusted>() || app.dialog.is_some() => app.fail(&error),
            // What was typed is not lost.
            Err(error) => {
                let outcome = Err(Problem::of(&error).message);
                app.dialog = Some(Dialog::Flags(FlagsEditor { outcome, ..editor }));
            }
        });
    }
}
