//! What a model's reply makes of a program.

use std::sync::Arc;

use anyhow::Result;

use crate::domain::{Change, Exchange, Program};
use crate::language::{self, Flaws};
use crate::llm::{Instruction, reply};
use crate::toolchain::Lab;
use crate::validate::{self, Host};

/// The step that a reply takes from `parent`. Its text may be no program at all.
pub fn step(parent: &Program, model: &str, mutation: &str, exchange: Exchange) -> Program {
    let change = || Change::Mutation(mutation.to_owned());
    let child = |block: reply::Block| {
        parent.child(
            if block.is_cut {
                mended(&block.code)
            } else {
                block.code
            },
            change(),
        )
    };
    let wanted = language::functions(parent);
    // Of blocks that are as good, the last is the answer, and the others were on the way to it.
    let best = reply::blocks(&exchange.reply)
        .into_iter()
        .map(child)
        .max_by_key(|child| {
            let own = language::functions(child);
            (
                !own.is_empty(),
                own.is_superset(&wanted),
                !is_same(child, parent),
                Flaws::of(child).parses,
            )
        });
    signed(
        best.unwrap_or_else(|| parent.child("", change())),
        model,
        exchange,
    )
}

/// The program that a reply makes of the start of one, which was its prompt. `after` follows the function.
pub fn completion(
    like: &Program,
    model: &str,
    [ending, after]: [&str; 2],
    exchange: Exchange,
) -> Program {
    let (start, reply) = (&exchange.prompt, &exchange.reply);
    let whole = |rest: &str| {
        like.with_source(language::closed(&format!("{start}{rest}"), start.len(), ending) + after)
    };
    // Some servers wrap the start in a chat, and the model then answers as it would in one.
    let program = match reply::has_fence(reply).then(|| step(like, model, "", exchange.clone())) {
        Some(fenced) if !language::functions(&fenced).is_empty() && Flaws::of(&fenced).parses => {
            fenced
        }
        _ => whole(reply.split("```").next().unwrap_or_default()),
    };
    signed(program, model, exchange)
}

fn signed(mut program: Program, model: &str, exchange: Exchange) -> Program {
    (program.origin.model, program.origin.exchange) =
        (Some(model.to_owned()), Some(Arc::new(exchange)));
    program
}

/// Code that was cut off loses its unfinished last item or, if that is all it has, is closed.
fn mended(code: &str) -> String {
    match code
        .rfind("\n}")
        .map(|at| at + code[at + 1..].find('\n').unwrap_or(0) + 1)
    {
        _ if code.matches('{').count() <= code.matches('}').count() => code.to_owned(),
        Some(end) if code[..end].contains(')') => format!("{}\n", &code[..end]),
        _ => language::closed(code, code.len(), ""),
    }
}

fn is_same(one: &Program, other: &Program) -> bool {
    let words = |program: &Program| {
        language::tokens(program.source())
            .into_iter()
            .map(|token| program.source()[token].to_vec())
            .collect::<Vec<_>>()
    };
    words(one) == words(other)
}

/// Why a step is no mutation of its parent, if it is not.
pub fn objection(parent: &Program, child: &Program) -> Option<String> {
    match language::functions(parent)
        .difference(&language::functions(child))
        .next()
    {
        Some(lost) => Some(format!("the reply has lost the function `{lost}`")),
        None => (language::complexity(child) <= language::complexity(parent))
            .then(|| "the reply is no more complex than its parent".to_owned()),
    }
}

/// Marks a step as dead code, if that was asked for and a run with coverage agrees.
pub fn check_dead_code(
    lab: &Lab,
    host: &Host,
    instruction: &Instruction,
    parent: &Program,
    child: &mut Program,
) -> Result<()> {
    if instruction.adds_dead_code && validate::adds_only_dead_code(lab, host, parent, child)? {
        child
            .origin
            .exchange
            .iter_mut()
            .for_each(|exchange| Arc::make_mut(exchange).adds_dead_code = true);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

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

    #[test]
    fn the_program_is_taken_out_of_a_reply() {
        let replies = [
            format!("Sure!\n```c\n{NEW}```\nThat adds a branch."),
            format!("It prints:\n```\n0\n```\nAnd so:\n```C\n{NEW}```"),
            format!(
                "```c\n{NEW}```\nIt was:\n```c\n{OLD}```\nBuild it with\n```sh\ngcc -c f.c\n```"
            ),
            format!("<think>\n```c\nint f(int a) {{ return 9; }}\n```\n</think>\n~~~c\n{NEW}~~~"),
            format!(
                "maybe ```c\nint f(void) {{ return 9; }}\n``` no.</think>Here it is:\n{NEW}I hope that helps."
            ),
            format!("```c\n{NEW}\nint main(void) {{\n  printf(\"%d"),
            "```c\r\nint f(int a) {\r\n  return a ? 1 : 2;\r\n}```".to_owned(),
            "```c\nint f(int a) {\n  return a ? 1 : 2;\n  if (a".to_owned(),
        ];
        for reply in replies {
            assert_eq!(
                step(&parent(), "m", "", exchange("", &reply)).text(),
                NEW,
                "{reply}"
            );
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
            assert_eq!(
                completion(
                    &parent(),
                    "m",
                    ["  return r;\n", ""],
                    exchange(start, reply)
                )
                .text(),
                format!("{start}{rest}")
            );
        }
        assert_eq!(
            completion(
                &parent(),
                "m",
                ["", ""],
                exchange(start, &format!("Like this:\n```c\n{NEW}```"))
            )
            .text(),
            NEW
        );
    }

    #[test]
    fn a_step_must_keep_its_function_and_grow() {
        let objection =
            |source: &str| objection(&parent(), &parent().with_source(source)).unwrap_or_default();
        assert!(objection(&NEW.replace(" f(", " g(")).contains("lost the function `f`"));
        assert!(objection("int f(int a){return (0);} // changed").contains("no more complex"));
        assert_eq!(objection(NEW), "");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn any_reply_is_kept_as_it_came(reply in r#"(```|~~~|</?think>|\n\}|//|/\*|\*/|return|[{}()\[\];,"'\n cé漢]){0,40}"#) {
            for program in [step(&parent(), "m", "", exchange("", &reply)), completion(&parent(), "m", ["", ""], exchange("int f() {\n", &reply))] {
                prop_assert_eq!(&program.origin.exchange.unwrap().reply, &reply);
            }
        }
    }
}
