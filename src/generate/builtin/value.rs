//! Typed expressions that know the range of their value.
//!
//! This is what keeps undefined behaviour out: a signed operation is written only where its range
//! is known to fit, and is done in the unsigned type otherwise. It takes `int` to have 32 bits.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scalar {
    Int { bits: u32, signed: bool },
    Float,
    Double,
}

pub const I8: Scalar = Scalar::Int {
    bits: 8,
    signed: true,
};
pub const U8: Scalar = Scalar::Int {
    bits: 8,
    signed: false,
};
pub const I16: Scalar = Scalar::Int {
    bits: 16,
    signed: true,
};
pub const U16: Scalar = Scalar::Int {
    bits: 16,
    signed: false,
};
pub const INT: Scalar = Scalar::Int {
    bits: 32,
    signed: true,
};
pub const U32: Scalar = Scalar::Int {
    bits: 32,
    signed: false,
};
pub const I64: Scalar = Scalar::Int {
    bits: 64,
    signed: true,
};
pub const U64: Scalar = Scalar::Int {
    bits: 64,
    signed: false,
};

impl Scalar {
    /// Plain `char` and `long` differ between targets, so they are not used.
    pub fn name(self) -> &'static str {
        match self {
            I8 => "signed char",
            U8 => "unsigned char",
            I16 => "short",
            U16 => "unsigned short",
            INT => "int",
            I64 => "long long",
            U64 => "unsigned long long",
            Self::Int { .. } => "unsigned",
            Self::Float => "float",
            Self::Double => "double",
        }
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::Int { bits, .. } => bits,
            Self::Float => 32,
            Self::Double => 64,
        }
    }

    pub fn is_float(self) -> bool {
        !matches!(self, Self::Int { .. })
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Int { signed: true, .. })
    }

    pub fn unsigned(self) -> Self {
        Self::Int {
            bits: self.bits(),
            signed: false,
        }
    }

    pub fn span(self) -> Span {
        Span::of_bits(self.bits(), self.is_signed())
    }

    pub fn promoted(self) -> Self {
        if self.bits() < 32 { INT } else { self }
    }

    /// C's usual arithmetic conversions.
    fn common(self, other: Self) -> Self {
        let rank = |scalar: &Self| (scalar.is_float(), scalar.bits(), !scalar.is_signed());
        std::cmp::max_by_key(self.promoted(), other.promoted(), rank)
    }
}

impl std::fmt::Display for Scalar {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

/// The lowest and the highest value. It means nothing for a float.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Span(pub i128, pub i128);

impl Span {
    pub fn of_bits(bits: u32, signed: bool) -> Self {
        if signed {
            Self(-(1 << (bits - 1)), (1 << (bits - 1)) - 1)
        } else {
            Self(0, (1 << bits) - 1)
        }
    }

    pub fn within(self, other: Self) -> bool {
        self.0 >= other.0 && self.1 <= other.1
    }

    fn as_type(self, ty: Scalar) -> Self {
        if self.within(ty.span()) {
            self
        } else {
            ty.span()
        }
    }

    fn join(self, other: Self) -> Self {
        Self(self.0.min(other.0), self.1.max(other.1))
    }

    fn times(self, other: Self) -> Self {
        let corners = [
            (self.0, other.0),
            (self.0, other.1),
            (self.1, other.0),
            (self.1, other.1),
        ]
        .map(|(a, b)| a.saturating_mul(b));
        corners
            .into_iter()
            .fold(Self(corners[0], corners[0]), |span, corner| {
                span.join(Self(corner, corner))
            })
    }

    /// All the values of as many bits.
    fn filled(self) -> Self {
        let top = (self.1.max(-self.0 - 1) as u128 + 1).next_power_of_two() as i128;
        Self(if self.0 < 0 { -top } else { 0 }, top - 1)
    }
}

/// How tightly an expression binds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    Choice,
    Logic,
    Comparison,
    Bits,
    Sum,
    Product,
    Prefix,
    Atom,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Expr {
    text: String,
    binding: Binding,
    pub ty: Scalar,
    pub span: Span,
}

impl std::fmt::Display for Expr {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.text)
    }
}

impl Expr {
    /// A name, a call or an element.
    pub fn atom(text: impl Into<String>, ty: Scalar, span: Span) -> Self {
        let text = text.into();
        Self {
            binding: if text.starts_with(['*', '-']) {
                Binding::Prefix
            } else {
                Binding::Atom
            },
            text,
            ty,
            span,
        }
    }

    pub fn any(text: impl Into<String>, ty: Scalar) -> Self {
        Self::atom(text, ty, ty.span())
    }

    pub fn number(value: i128) -> Self {
        let (ty, suffix) = [(INT, ""), (U32, "u"), (I64, "ll")]
            .into_iter()
            .find(|(ty, _)| Span(value, value).within(ty.span()))
            .unwrap_or((U64, "ull"));
        let text = if value >= 255 && value % 10 != 0 {
            format!("{value:#x}{suffix}")
        } else {
            format!("{value}{suffix}")
        };
        Self::atom(text, ty, Span(value, value))
    }

    /// Fit to stand beside any operator.
    pub fn tight(&self) -> String {
        self.at_least(Binding::Prefix)
    }

    fn at_least(&self, binding: Binding) -> String {
        if self.binding >= binding {
            self.text.clone()
        } else {
            format!("({})", self.text)
        }
    }

    /// To an integer type only from an integer: a float may not fit.
    pub fn cast(self, ty: Scalar) -> Self {
        if ty == self.ty {
            return self;
        }
        Self {
            text: format!("({ty}){}", self.tight()),
            binding: Binding::Prefix,
            ty,
            span: self.span.as_type(ty),
        }
    }

    /// `-`, `~` or `!`.
    pub fn unary(self, operator: &str) -> Self {
        let ty = self.ty.promoted();
        let (ty, span) = match operator {
            "!" => (INT, Span(0, 1)),
            "~" => (ty, Span(!self.span.1, !self.span.0)),
            _ => (ty, Span(-self.span.1, -self.span.0)),
        };
        if ty.is_signed() && !span.within(ty.span()) {
            return self.cast(ty.unsigned()).unary(operator);
        }
        Self {
            text: format!("{operator}{}", self.at_least(Binding::Atom)),
            binding: Binding::Prefix,
            ty,
            span: span.as_type(ty),
        }
    }

    /// The caller sees to it that a divisor is positive, and that a shift is by less than the width.
    pub fn binary(self, operator: &str, other: Self) -> Self {
        match self.exact(operator, &other) {
            (ty, Some(span)) => self.spell(operator, &other, ty, span),
            (ty, None) => self.cast(ty.unsigned()).binary(operator, other),
        }
    }

    /// Whether `self operator other` is defined as it stands.
    pub fn allows(&self, operator: &str, other: &Self) -> bool {
        self.exact(operator, other).1.is_some()
    }

    /// The type of the result and, unless it could overflow, its range.
    fn exact(&self, operator: &str, other: &Self) -> (Scalar, Option<Span>) {
        let shift = matches!(operator, "<<" | ">>");
        let ty = if shift {
            self.ty.promoted()
        } else {
            self.ty.common(other.ty)
        };
        let (a, b) = (
            self.span.as_type(ty),
            if shift {
                other.span
            } else {
                other.span.as_type(ty)
            },
        );
        let span = match operator {
            "<" | "<=" | ">" | ">=" | "==" | "!=" | "&&" | "||" => return (INT, Some(Span(0, 1))),
            _ if ty.is_float() => ty.span(),
            "+" => Span(a.0 + b.0, a.1 + b.1),
            "-" => Span(a.0 - b.1, a.1 - b.0),
            "*" => a.times(b),
            "/" => Span(a.0.min(0) / b.0.max(1), a.1.max(0) / b.0.max(1)),
            "%" => Span(if a.0 < 0 { 1 - b.1 } else { 0 }, b.1 - 1),
            "<<" if a.0 < 0 => return (ty, None),
            "<<" => a.times(Span(1 << b.0, 1 << b.1)),
            ">>" => Span(a.0.min(0) >> b.0, a.1.max(0) >> b.0),
            "&" if a.0 >= 0 || b.0 >= 0 => Span(
                0,
                [a, b]
                    .iter()
                    .filter(|span| span.0 >= 0)
                    .map(|span| span.1)
                    .min()
                    .unwrap_or(0),
            ),
            _ => a.join(b).filled(),
        };
        (
            ty,
            (span.within(ty.span()) || !ty.is_signed()).then(|| span.as_type(ty)),
        )
    }

    fn spell(&self, operator: &str, other: &Self, ty: Scalar, span: Span) -> Self {
        // People bracket more than C needs, around bit operators above all.
        let (binding, left, right) = match operator {
            "*" | "/" | "%" => (Binding::Product, Binding::Product, Binding::Prefix),
            "+" | "-" => (Binding::Sum, Binding::Sum, Binding::Product),
            "&" | "|" | "^" | "<<" | ">>" => (Binding::Bits, Binding::Product, Binding::Prefix),
            "&&" | "||" => (Binding::Logic, Binding::Comparison, Binding::Comparison),
            _ => (Binding::Comparison, Binding::Sum, Binding::Sum),
        };
        Self {
            text: format!(
                "{} {operator} {}",
                self.at_least(left),
                other.at_least(right)
            ),
            binding,
            ty,
            span,
        }
    }

    /// `self ? yes : no`
    pub fn choose(self, yes: Self, no: Self) -> Self {
        let ty = yes.ty.common(no.ty);
        let [test, first, second] = [&self, &yes, &no].map(|part| part.at_least(Binding::Logic));
        Self {
            text: format!("{test} ? {first} : {second}"),
            binding: Binding::Choice,
            ty,
            span: yes.span.as_type(ty).join(no.span.as_type(ty)),
        }
    }

    /// A value in `0..count`.
    pub fn below(self, count: u32) -> Self {
        let count = i128::from(count);
        match self.span {
            span if span.within(Span(0, count - 1)) => self,
            _ if count.count_ones() == 1 => self.binary("&", Self::number(count - 1)),
            Span(0.., _) => self.binary("%", Self::number(count)),
            _ => self
                .clone()
                .cast(self.ty.unsigned())
                .binary("%", Self::number(count)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signed_arithmetic_stays_signed_only_where_it_fits() {
        let cases = [
            (I16, "*", I16, "a * b"),
            (U16, "*", U16, "(unsigned)a * b"),
            (INT, "+", U8, "(unsigned)a + b"),
            (INT, "+", U32, "a + b"),
            (U32, "-", I64, "(unsigned long long)a - b"),
            (INT, "^", INT, "a ^ b"),
        ];
        for (left, operator, right, text) in cases {
            assert_eq!(
                Expr::any("a", left)
                    .binary(operator, Expr::any("b", right))
                    .to_string(),
                text
            );
        }
        assert_eq!(
            Expr::any("a", I8).binary("<<", Expr::number(1)).to_string(),
            "(unsigned)a << 1"
        );
        assert_eq!(Expr::any("a", INT).unary("-").to_string(), "-((unsigned)a)");
        assert_eq!(Expr::any("a", INT).below(5).to_string(), "(unsigned)a % 5");
    }
}
