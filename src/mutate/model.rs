//! Makes a program out of a model's reply.

use std::sync::Arc;

use anyhow::Result;

use crate::domain::{Change, Exchange, Program};
use crate::language::{self, Flaws};
use crate::llm::{Instruction, reply};
use crate::toolchain::Lab;
use crate::validate::{self, Host};

/// The step that a reply takes from `parent`. Its text may be no program at all.
pub fn step(parent: &Program, model: &str, mutation: &str, exchange: Exchange) -> Program {
    // The user may have asked for just what would be repaired.
    let is_taken_as_it_is = Instruction::is_own(mutation);
    let child_with = |code: String| {
        let source = if is_taken_as_it_is {
            code.into_bytes()
        } else {
            language::answered(parent, &code)
        };
        parent.child(source, Change::Mutation(mutation.to_owned()))
    };
    let parent_functions = language::functions(parent);
    let merit = |(code, child): &(String, Program)| {
        let functions = language::functions(child);
        Merit {
            has_function: !functions.is_empty(),
            keeps_functions: functions.is_superset(&parent_functions),
            is_changed: tokens(child) != tokens(parent),
            parses: Flaws::of(child).parses,
            is_whole: language::defines_function(&parent.with_source(code.as_str())),
        }
    };

    // Of blocks that are as good, the last is the answer, and the others were on the way to it.
    let best = reply::blocks(&exchange.reply)
        .into_iter()
        .map(source_of)
        .map(|code| (code.clone(), child_with(code)))
        .max_by_key(merit);

    let child = best.map_or_else(|| child_with(String::new()), |(_, child)| child);
    credited(child, model, exchange)
}

/// How likely a block of a reply is to be its answer. An earlier field outweighs the later ones.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Merit {
    has_function: bool,
    keeps_functions: bool,
    is_changed: bool,
    parses: bool,
    /// Loose statements after a whole function only show how to call it.
    is_whole: bool,
}

/// The program that a reply makes of the start of one, which was its prompt.
///
/// `like` is the program that the start was cut from. `ending` ends the function if the reply leaves it open, and `after` follows the function.
pub fn completion(
    like: &Program,
    model: &str,
    [ending, after]: [&str; 2],
    exchange: Exchange,
) -> Program {
    // Some servers wrap the start in a chat, and the model then answers as it would in one.
    let is_function =
        |block: reply::Block| language::defines_function(&like.with_source(source_of(block)));
    if reply::has_fence(&exchange.reply)
        && reply::blocks(&exchange.reply).into_iter().any(is_function)
    {
        let fenced = step(like, model, "", exchange.clone());
        if Flaws::of(&fenced).parses {
            return fenced;
        }
    }

    let start = &exchange.prompt;
    let before_fence = exchange.reply.split("```").next().unwrap_or_default();
    let function = language::closed(&format!("{start}{before_fence}"), start.len(), ending);

    credited(
        like.with_source(language::repaired(like, function + after)),
        model,
        exchange,
    )
}

/// Why a step is no mutation of its parent, if it is not.
pub fn objection(parent: &Program, child: &Program) -> Option<String> {
    let before = language::functions(parent);
    let after = language::functions(child);
    if let Some(lost) = before.difference(&after).next() {
        return Some(format!("the reply has lost the function `{lost}`"));
    }

    if language::complexity(child) <= language::complexity(parent) {
        return Some("the reply is no more complex than its parent".to_owned());
    }
    None
}

/// Marks a step as dead code, if that was asked for and a run with coverage agrees.
pub fn check_dead_code(
    lab: &Lab,
    host: &Host,
    instruction: &Instruction,
    parent: &Program,
    child: &mut Program,
) -> Result<()> {
    let is_dead_code =
        instruction.adds_dead_code && validate::adds_only_dead_code(lab, host, parent, child)?;

    if is_dead_code && let Some(exchange) = &mut child.origin.exchange {
        Arc::make_mut(exchange).adds_dead_code = true;
    }
    Ok(())
}

/// Records in a program's origin which model wrote it, and in reply to what.
fn credited(mut program: Program, model: &str, exchange: Exchange) -> Program {
    program.origin.model = Some(model.to_owned());
    program.origin.exchange = Some(Arc::new(exchange));
    program
}

fn source_of(block: reply::Block) -> String {
    let has_open_brace = block.code.matches('{').count() > block.code.matches('}').count();

    if block.is_cut && has_open_brace {
        mended(&block.code)
    } else {
        block.code
    }
}

/// Code that was cut off loses its unfinished last item or, if that is all it has, is closed.
fn mended(code: &str) -> String {
    match finished_items(code) {
        // Without a parenthesis, the finished items hold no function.
        Some(items) if items.contains(')') => format!("{items}\n"),
        _ => language::closed(code, code.len(), ""),
    }
}

/// The code up to the end of the last line that starts with `}`. If the code ends within that line,
/// the line is left out.
fn finished_items(code: &str) -> Option<&str> {
    let line_start = code.rfind("\n}")? + 1;
    let line_length = code[line_start..].find('\n').unwrap_or(0);

    Some(&code[..line_start + line_length])
}

fn tokens(program: &Program) -> Vec<&[u8]> {
    let source = program.source();
    let ranges = language::tokens(source);
    ranges.into_iter().map(|range| &source[range]).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::domain::{Language, Origin};

    const OLD: &str = "int f(int a) { return 0; }\n";
    const NEW: &str = "int f(int a) {\n  return a ? 1 : 2;\n}\n";

    fn parent() -> Program {
        Program::single(Language::C, OLD, Origin::default())
    }

    fn exchange(prompt: &str, reply: &str) -> Exchange {
        Exchange {
            prompt: prompt.to_owned(),
            reply: reply.to_owned(),
            ..Exchange::default()
        }
    }

    fn stepped(reply: &str) -> Program {
        step(&parent(), "m", "", exchange("", reply))
    }

    fn completed(start: &str, reply: &str, ending: &str) -> Program {
        completion(&parent(), "m", [ending, ""], exchange(start, reply))
    }

    #[test]
    fn the_program_is_taken_out_of_a_reply() {
        let replies = [
            format!("```{NEW}```\nThat adds a branch."),
            format!("Sure!\n```c\n{NEW}```\nThat adds a branch."),
            format!("It prints:\n```\n0\n```\nAnd so:\n```C\n{NEW}```"),
            format!(
                "```c\n{NEW}```\nIt was:\n```c\n{OLD}```\nBuild it with\n```sh\ngcc -c f.c\n```"
            ),
            format!("<think>\n```c\nint f(int a) {{ return 9; }}\n```\n</think>\n~~~c\n{NEW}~~~"),
            format!(
                "maybe ```c\nint f(void) {{ return 9; }}\n``` no.</think>\
                 Here it is:\n{NEW}I hope that helps."
            ),
            format!("```c\n{NEW}```\nCall it so:\n```c\nint x = f(2);\n```"),
            format!("```c\n{NEW}\nint main(void) {{\n  printf(\"%d"),
            "```c\r\nint f(int a) {\r\n  return a ? 1 : 2;\r\n}```".to_owned(),
            "```c\nint f(int a) {\n  return a ? 1 : 2;\n  if (a".to_owned(),
        ];
        for reply in replies {
            assert_eq!(stepped(&reply).text(), NEW, "{reply}");
        }
    }

    #[test]
    fn a_start_is_completed_and_closed() {
        let start = "int f(int a) {\n  int r = 0;\n";
        let cases = [
            (
                "  return a; /* } */\n}\nint main() {",
                "  return a; /* } */\n}\n",
            ),
            ("  return a;", "  return a;\n}\n"),
            (
                "  while (a) {\n    r += a--;\n    if (r > v[",
                "  while (a) {\n    r += a--;\n  }\n  return r;\n}\n",
            ),
        ];
        for (reply, rest) in cases {
            let program = completed(start, reply, "  return r;\n");
            assert_eq!(program.text(), format!("{start}{rest}"));
        }

        let chat = format!("Like this:\n```c\n{NEW}```");
        assert_eq!(completed(start, &chat, "").text(), NEW);
    }

    #[test]
    fn a_step_must_keep_its_function_and_grow() {
        let objection =
            |source: &str| objection(&parent(), &parent().with_source(source)).unwrap_or_default();
        assert!(objection(&NEW.replace(" f(", " g(")).contains("lost the function `f`"));
        assert!(objection("int f(int a){return (0);} // changed").contains("no more complex"));
        assert_eq!(objection(NEW), "");
    }

    const ODD_REPLY: &str =
        r#"(```|~~~|</?think>|\n\}|//|/\*|\*/|return|[{}()\[\];,"'\n cé漢]){0,40}"#;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_reply_is_kept_as_it_came(reply in ODD_REPLY) {
            for program in [stepped(&reply), completed("int f() {\n", &reply, "")] {
                prop_assert_eq!(&program.origin.exchange.unwrap().reply, &reply);
            }
        }
    }
}
