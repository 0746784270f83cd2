//! A shell script that reproduces a finding without bloathound, for `git bisect run`.

use super::Filing;
use crate::domain::{Build, Measurement, Side, Verdict};

use crate::toolchain::family::go;

const START: &str = r#"#!/bin/sh
# Exits 1 if the fault is there, 0 if it is not, and 125 if that can't be told, as `git bisect run` expects.
# To try another compiler: SUSPECT=path/to/compiler ./repro.sh. REFERENCE names the other side's.
export LC_ALL=C
here=$(cd "$(dirname "$0")" && pwd) && work=$(mktemp -d) || exit 125
trap 'rm -rf "$work"' EXIT
absolute() { case $1 in /*) printf %s "$1" ;; */*) printf %s "$PWD/$1" ;; *) printf %s "$1" ;; esac; }
"#;

/// It classes sections as `size` does.
const SIZE_OF: &str = r#"command -v readelf >/dev/null || exit 125
size_of() {
  readelf -SW "$1" | sed -n 's/^ *\[ *[0-9]*\] //p' | {
    total=0
    while read -r name type _ _ bytes _ flags _; do
      case $flags in *A*) ;; *) continue ;; esac
      case $flags:$type:$name in
        *X*:*:*) class=code ;;
        *:*:.eh_frame* | *:*:.gcc_except_table* | *:*:.ARM.ex* | *:*:.sframe*) class=unwind ;;
        *:NOBITS:*) class=bss ;;
        *W*:*:*) class=data ;;
        *:PROGBITS:*) class=rodata ;;
        *) class=other ;;
      esac
      case " $judged " in *" $class "*) total=$((total + 0x$bytes)) ;; esac
    done
    echo "$total"
  }
}
"#;

/// A function counts with the parts and copies that the compiler made of it.
const SIZE_OF_FUNCTION: &str = r#"command -v readelf >/dev/null || exit 125
size_of() {
  readelf -sW "$1" | {
    total=
    while read -r _ _ bytes type rest; do
      case $type:${rest##* } in FUNC:"$judged" | FUNC:"$judged".*) total=$((total + bytes)) ;; esac
    done
    echo "$total"
  }
}
"#;

const SIZE_OF_GO: &str = r#"size_of() {
  awk '/ STEXT .*size=|\.jump.* SRODATA .*size=/ { sub(/.* size=/, ""); total += $1 } END { print total + 0 }' "${1%/*}/listing"
}
"#;

const COMPARE_SIZES: &str = r#"suspect && reference || exit 125
ours=$(size_of "$work/suspect/out.o") theirs=$(size_of "$work/reference/out.o")
[ -n "$ours" ] && [ -n "$theirs" ] || exit 125
echo "suspect $ours bytes, reference $theirs bytes"
[ $((ours - theirs)) -lt "$least" ]
"#;

pub fn script(filing: &Filing) -> String {
    let judgement = &filing.finding.judgement;
    let quoted = |word: &str| shlex::try_quote(word).unwrap_or_default().into_owned();
    let [ours, theirs] = judgement.sides().map(|side| side.build.driver());
    let mut script = format!("{START}\n[ -n \"$SUSPECT\" ] || SUSPECT={}\n", quoted(ours));
    // One compiler on both sides is bisected as one.
    let other = if ours == theirs { "$SUSPECT".to_owned() } else { quoted(theirs) };
    script += &format!("[ -n \"$REFERENCE\" ] || REFERENCE={other}\n");
    script += "SUSPECT=$(absolute \"$SUSPECT\") REFERENCE=$(absolute \"$REFERENCE\")\n";
    let imports = crate::language::go::imports(&filing.finding.program);
    script += &compile(Side::Suspect, &judgement.suspect, super::SOURCES, &imports);
    script += &compile(
        Side::Reference,
        &judgement.reference,
        if filing.parent.is_some() { super::PARENT } else { super::SOURCES },
        &imports,
    );
    let failing = if judgement.failed() == Some(&judgement.suspect) { Side::Suspect } else { Side::Reference };
    let could_not_start = "case $status in 126 | 127) exit 125 ;; esac";
    let test = match judgement.verdict {
        Verdict::Crash => format!(
            "{failing} >\"$work/log\" 2>&1\nstatus=$?\ncat \"$work/log\"\n{could_not_start}\n\
             [ $status -le 128 ] && ! grep -Eq 'internal compiler error|PLEASE submit a bug|error in backend' \"$work/log\"\n"
        ),
        Verdict::Hang => format!(
            "(ulimit -t {} && ulimit -v {} && {failing}) >/dev/null 2>&1\nstatus=$?\n{could_not_start}\n[ $status = 0 ]\n",
            filing.limits.cpu.as_secs().max(1),
            // In KB of address space, of which a compiler takes more than it uses.
            2 * (filing.limits.memory >> 10)
        ),
        Verdict::WrongCode => {
            let driver = if filing.driver.is_some() {
                format!("\"$here\"/driver.* {}", crate::validate::Rig::FIRST_DEFINITION)
            } else {
                String::new()
            };
            let runs: String = filing.inputs.iter().map(|input| format!(" '{}'", input.concat())).collect();
            format!(
                "suspect && reference || exit 125\nfor side in suspect reference; do\n  cd \"$work/$side\" && \
                 \"$REFERENCE\" -w -I. {} out.o {driver} -no-pie -lm -o program || exit 125\n  \
                 for input in{runs}; do ./program $input; echo \"exit $?\"; done >output\ndone\n\
                 diff \"$work/reference/output\" \"$work/suspect/output\"\n",
                Build::quote(filing.finding.program.context())
            )
        }
        Verdict::Size | Verdict::None => {
            let judged: Vec<String> = judgement.measure.classes.iter().map(ToString::to_string).collect();
            let least = super::least_gap(judgement);
            let (judged, size_of) = match &judgement.measure.function {
                Some(function) => (function.clone(), SIZE_OF_FUNCTION),
                None => (judged.join(" "), if judgement.suspect.build.is_go() { SIZE_OF_GO } else { SIZE_OF }),
            };
            format!(
                "# The fault is there while half of the reported gap is.\nleast={least} judged={}\n{size_of}{COMPARE_SIZES}",
                quoted(&judged)
            )
        }
    };
    format!("{script}\n{test}")
}

/// A shell function that runs one side's exact command in a copy of its sources.
fn compile(side: Side, measurement: &Measurement, folder: &str, imports: &[String]) -> String {
    let line = Build::parse(&measurement.line).unwrap_or_else(|_| measurement.build.clone());
    let settings = Build::quote(&line.words()[..line.env().count()]);
    let driver = format!("{settings} \"${}\"", side.to_string().to_uppercase());
    let mut command = format!("{driver} {}", Build::quote(&line.argv()[1..]));
    if measurement.build.is_go() {
        let listing: Vec<String> =
            go::LIST_IMPORTS.into_iter().map(String::from).chain(imports.iter().cloned()).collect();
        let lists = if imports.is_empty() {
            String::new()
        } else {
            format!("{driver} {} >{}\n  ", Build::quote(&listing), go::IMPORTS)
        };
        command = format!("{lists}{} >listing || {{ cat listing; false; }}", command.trim());
    }
    format!(
        "{side}() (\n  cp -R \"$here/{folder}\" \"$work/{side}\" && cd \"$work/{side}\" || exit 126\n  {}\n)\n",
        command.trim()
    )
}
