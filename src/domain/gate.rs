//! Limits on a size, which make a command fail when they are passed.

use std::str::FromStr;

use super::{grouped, signed};

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Gate {
    pub max_growth: Option<Allowance>,
    pub budget: Option<Amount>,
}

/// A number of bytes, such as `512`, `64K` or `0x10000`. A K is 1,024, as in a linker script.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Amount(pub u64);

/// By how much something may grow.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Allowance {
    Bytes(Amount),
    Percent(f64),
}

impl Gate {
    pub fn is_set(&self) -> bool {
        *self != Self::default()
    }

    /// A sentence on each limit that a size has passed. To reach one is no breach.
    pub fn breaches(&self, old: u64, new: u64) -> Vec<String> {
        let growth = new.saturating_sub(old);
        let mut breaches = Vec::new();

        if let Some(allowed) = self
            .max_growth
            .map(|allowance| allowance.bytes_of(old))
            .filter(|&allowed| growth > allowed)
        {
            breaches.push(format!(
                "{} bytes is more than the {} that it may grow",
                signed(growth as i64),
                grouped(allowed)
            ));
        }
        if let Some(Amount(budget)) = self.budget.filter(|budget| new > budget.0) {
            breaches.push(format!(
                "{} bytes is {} over the budget of {}",
                grouped(new),
                grouped(new - budget),
                grouped(budget)
            ));
        }
        breaches
    }
}

impl Allowance {
    fn bytes_of(self, old: u64) -> u64 {
        // Without this, 0.29% of 10,000 would come out just under 29.
        const ROUNDING: f64 = 1e-6;

        match self {
            Self::Bytes(Amount(bytes)) => bytes,
            Self::Percent(percent) => (old as f64 * percent / 100.0 + ROUNDING) as u64,
        }
    }
}

impl FromStr for Amount {
    type Err = &'static str;

    fn from_str(typed: &str) -> Result<Self, Self::Err> {
        const WRONG: &str = "write bytes like 512, 64K, 1.5M or 0x10000";

        let text = typed.trim().trim_start_matches('+').to_lowercase();
        if let Some(digits) = text.strip_prefix("0x") {
            return u64::from_str_radix(digits, 16).map(Self).map_err(|_| WRONG);
        }

        let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let bytes_each: u32 = match unit {
            "" | "b" | "byte" | "bytes" => 1,
            "k" | "kb" | "kib" => 1 << 10,
            "m" | "mb" | "mib" => 1 << 20,
            "g" | "gb" | "gib" => 1 << 30,
            _ => return Err(WRONG),
        };

        let number: f64 = number.trim().parse().map_err(|_| WRONG)?;
        let is_part_of_a_byte = bytes_each == 1 && number.fract() != 0.0;
        if number < 0.0 || is_part_of_a_byte {
            return Err(WRONG);
        }
        Ok(Self((number * f64::from(bytes_each)) as u64))
    }
}

impl FromStr for Allowance {
    type Err = &'static str;

    fn from_str(typed: &str) -> Result<Self, Self::Err> {
        const WRONG: &str = "write it like 512, 2K or 1.5%";

        let Some(number) = typed.trim().strip_suffix('%') else {
            return typed.parse().map(Self::Bytes).map_err(|_| WRONG);
        };
        let percent = number
            .trim()
            .parse()
            .ok()
            .filter(|percent: &f64| percent.is_finite() && *percent >= 0.0);
        percent.map(Self::Percent).ok_or(WRONG)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_amount_is_read_as_people_write_it() {
        for typed in [
            "65536", "64K", "64 KiB", " 64kb", "0x10000", "0.0625M", "+65536 B",
        ] {
            assert_eq!(typed.parse(), Ok(Amount(65536)), "{typed}");
        }
        for typed in ["", "K", "-1", "1.5", "64,000", "1%", "nan", "1e3", "0x"] {
            assert!(typed.parse::<Amount>().is_err(), "{typed}");
        }
    }

    #[test]
    fn to_reach_a_limit_is_no_breach() {
        let breaches = |max_growth: &str, budget: &str, new| {
            let gate = Gate {
                max_growth: max_growth.parse().ok(),
                budget: budget.parse().ok(),
            };
            gate.breaches(10_000, new).len()
        };

        assert_eq!(
            [10_029, 10_030].map(|new| breaches("0.29%", "", new)),
            [0, 1]
        );
        assert_eq!(
            [9_000, 10_000, 10_001].map(|new| breaches("0", "", new)),
            [0, 0, 1]
        );
        assert_eq!(
            [10_240, 10_241].map(|new| breaches("240", "10K", new)),
            [0, 2]
        );
    }
}
