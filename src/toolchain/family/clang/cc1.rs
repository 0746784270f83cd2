//! The compiler behind clang's driver. Unlike the driver, it works on many files in one process.

use crate::domain::Build;

/// The compiler's own command, without its input file. `jobs` is what `command` prints with `-###`.
/// `None` unless one compiler does all the work.
pub fn without_input(command: &Build, jobs: &str) -> Option<Build> {
    let mut lines = jobs.lines().filter(|line| line.starts_with(" \""));
    let (Some(job), None) = (lines.next(), lines.next()) else {
        return None;
    };

    let mut words = shlex::split(job)?;
    let [_, first_flag, .., language_flag, _language, _input] = words.as_slice() else {
        return None;
    };
    if first_flag != "-cc1" || language_flag != "-x" {
        return None;
    }
    words.pop();

    // With this flag it frees nothing, since it expects to end after one file.
    words.retain(|word| word != "-disable-free");

    let settings = &command.words()[..command.env().count()];
    Some(command.derive([settings, &words].concat()))
}

#[cfg(test)]
mod tests {
    use super::*;

    const COMPILE: &str = r#" "/my llvm/clang" "-cc1" "-disable-free" "-o" "out.o" "-x" "c" "f.c""#;
    const ASSEMBLE: &str = r#" "/usr/bin/as" "-o" "out.o" "f.s""#;

    fn inner_command(jobs: &[&str]) -> Option<String> {
        let command = Build::parse("A=1 clang -c f.c -o out.o").unwrap();
        let printed = format!("clang version 22.1.0\n (in-process)\n{}\n", jobs.join("\n"));
        without_input(&command, &printed).map(|inner| inner.text().to_owned())
    }

    #[test]
    fn only_a_lone_compiler_can_be_started_without_its_driver() {
        assert_eq!(
            inner_command(&[COMPILE]).unwrap(),
            "A=1 '/my llvm/clang' -cc1 -o out.o -x c"
        );
        assert_eq!(inner_command(&[COMPILE, ASSEMBLE]), None);
        assert_eq!(inner_command(&[ASSEMBLE]), None);
        assert_eq!(inner_command(&[]), None);
    }
}
