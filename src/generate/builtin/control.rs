//! Branches, switches and jumps.

use super::value::Expr;
use super::writer::Writer;

impl Writer {
    fn test(&mut self) -> Expr {
        let depth = self.pick(&[0, 1, 1, 2]);
        self.condition(depth)
    }

    /// `if`, with the arms' braces joined as people write them.
    fn arms(&mut self, tests: &[Expr], otherwise: bool, mut arm: impl FnMut(&mut Self)) {
        let heads = tests
            .iter()
            .enumerate()
            .map(|(at, test)| format!("{}if ({test}) {{", if at == 0 { "" } else { "} else " }));
        for head in heads.chain(otherwise.then(|| "} else {".to_owned())) {
            self.line(head);
            let (inner, _) = self.captured(&mut arm);
            self.frame.body += &inner;
        }
        self.line("}");
    }

    pub fn branch(&mut self) {
        self.prepare_variable();
        let test = self.test();
        if self.chance(45) {
            self.arms(&[test], true, Self::body);
        } else {
            let hinted = if self.chance(10) {
                format!("__builtin_expect({test}, 0)")
            } else {
                test.to_string()
            };
            self.block(format!("if ({hinted})"), Self::body);
        }
    }

    pub fn ladder(&mut self) {
        self.prepare_variable();
        let (subject, operator) = (self.read(false), self.pick(&["==", "==", "<"]));
        let tests: Vec<Expr> = self
            .labels()
            .into_iter()
            .take(4)
            .map(|label| subject.clone().binary(operator, Expr::number(label + 1)))
            .collect();
        let (target, otherwise) = (self.chance(60).then(|| self.target()), self.chance(60));
        self.arms(&tests, otherwise, |writer| match &target {
            Some(target) => {
                let value = if writer.chance(60) {
                    writer.constant_for(target.ty, target.span)
                } else {
                    writer.value(target.ty, 1)
                };
                writer.line(format!("{target} = {value};"));
            }
            None => writer.statements(1),
        });
    }

    pub fn early_return(&mut self) {
        let (test, leave) = (self.test(), self.return_statement());
        self.block(format!("if ({test})"), |writer| writer.line(leave));
        if self.frame.depth == 0 {
            self.statements(1);
        }
    }

    /// Rising numbers: dense, with holes, or far apart.
    fn labels(&mut self) -> Vec<i128> {
        let (mut label, step) = (self.pick(&[0, 0, 1, 10, 48]), self.pick(&[1, 1, 1, 3, 9]));
        let regular = self.chance(50);
        let next = |_| {
            let now = label;
            label += if regular {
                step
            } else {
                self.between(1..=step)
            };
            i128::from(now)
        };
        let count = 3 + (step + u32::from(regular) * 2) % 4;
        (0..count).map(next).collect()
    }

    fn subject(&mut self) -> Expr {
        let value = self.read(false);
        if self.chance(25) {
            value.below(self.pick(&[4, 8, 5]))
        } else {
            value
        }
    }

    pub fn switch(&mut self) {
        self.prepare_variable();
        let subject = self.subject();
        self.line(format!("switch ({subject}) {{"));
        let mut heads: Vec<String> = self
            .labels()
            .iter()
            .map(|label| format!("case {label}:"))
            .collect();
        heads.extend(self.chance(50).then(|| "default:".to_owned()));
        let last = heads.len() - 1;
        for (at, head) in heads.into_iter().enumerate() {
            if at < last && self.chance(15) {
                self.line(head);
                continue;
            }
            let falls = self.chance(12);
            let (inner, declares) = self.captured(|writer| writer.statements(1));
            self.line(format!("{head}{}", if declares { " {" } else { "" }));
            self.frame.body += &inner;
            self.line(if falls {
                "  /* fall through */"
            } else {
                "  break;"
            });
            if declares {
                self.line("}");
            }
        }
        self.line("}");
    }

    /// A switch that only picks a value, which compilers may turn into a table or a sum.
    pub fn value_switch(&mut self) {
        let (subject, ty) = (self.subject(), self.scalar());
        let first = self.constant_for(ty, ty.span());
        let name = self.local(&["code", "kind", "cost"], ty.into(), first);
        let (linear, slope) = (self.chance(25), self.between(1..=9));
        let few = [
            self.constant_for(ty, ty.span()),
            self.constant_for(ty, ty.span()),
        ];
        let repeats = self.chance(30);
        self.line(format!("switch ({subject}) {{"));
        for (at, label) in self.labels().into_iter().enumerate() {
            let value = match () {
                () if linear => Expr::number((at as u32 * slope + 2).into()),
                () if repeats => self.pick(&few),
                () => self.constant_for(ty, ty.span()),
            };
            self.line(format!("case {label}: {name} = {value}; break;"));
        }
        self.line("}");
    }

    /// Jumps forward to a common exit.
    pub fn jump(&mut self) {
        self.prepare_variable();
        let (label, known) = (
            self.local_name(&["done", "skip", "fail"]),
            self.frame.locals.len(),
        );
        for _ in 0..self.between(1..=2) {
            let test = self.test();
            self.block(format!("if ({test})"), |writer| {
                writer.line(format!("goto {label};"))
            });
            self.assignment();
        }
        // What was declared on the way may have been jumped over.
        self.close_scope(known);
        self.line(format!("{label}:;"));
        self.assignment();
    }
}
