//! Reads what a sanitizer says when it stops a run.

use crate::domain::Program;
use crate::language::harness;
use crate::process::{End, Finished};

/// What each sanitizer prints before it says what is wrong.
const HEADINGS: [&str; 3] = [
    "runtime error: ",
    "ERROR: AddressSanitizer: ",
    "WARNING: MemorySanitizer: ",
];

/// So many characters of a complaint are kept.
const LONGEST: usize = 300;

/// An address below this is taken to come from a null pointer.
const NULL_PAGE: u64 = 4096;

/// Where ASan's shadow memory starts, and how many bytes one byte of it stands for.
const SHADOW_START: u64 = 0x7fff_8000;
const SHADOW_SCALE: u64 = 8;

/// A sanitizer's words.
#[derive(Debug, Clone)]
pub struct Complaint(String);

/// The sort of a complaint, which stays the same while a program shrinks.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    /// A read or a write at an address that is not mapped, such as a register's.
    UnmappedAddress,
    /// The same, through a null pointer.
    NearNull,
    /// Any other, by the sanitizer's words without their place, names and numbers.
    Other(String),
}

impl Complaint {
    /// The first complaint in a run that failed, without its process id or the address of a block.
    pub fn of(finished: &Finished) -> Option<Self> {
        if finished.succeeded() {
            return None;
        }
        let errors = String::from_utf8_lossy(&finished.stderr);
        let has_heading = |line: &&str| HEADINGS.iter().any(|heading| line.contains(heading));
        let line = errors.lines().find(has_heading)?;

        // ASan and MSan start a line with `==1234==`, and UBSan with `./f.c`.
        let words = line.rsplit("==").next().unwrap_or(line);
        let words = words.trim_start_matches("./");
        let words = words.split(" on address").next().unwrap_or(words);
        Some(Self(words.chars().take(LONGEST).collect()))
    }

    /// A check that traps has no words of its own.
    pub fn of_trap(end: End) -> Option<Self> {
        let has_trapped = matches!(end, End::Signalled(libc::SIGILL | libc::SIGTRAP));
        has_trapped
            .then(|| Self("UBSan traps on its target, where types have other widths".to_owned()))
    }

    pub fn fault(&self) -> Fault {
        let after_heading = HEADINGS
            .iter()
            .find_map(|heading| self.0.split_once(heading));
        let words = after_heading.map_or(self.0.as_str(), |(_, words)| words);

        match faulting_address(words) {
            Some(address) if address < NULL_PAGE => Fault::NearNull,
            Some(_) => Fault::UnmappedAddress,
            None => {
                let starts_detail =
                    |letter: char| letter.is_ascii_digit() || "':(".contains(letter);
                let general = words.split(starts_detail).next().unwrap_or_default();
                Fault::Other(general.to_owned())
            }
        }
    }

    /// Whether the run died at an address that the program spells out, such as a register's.
    pub fn is_at_fixed_address(&self, program: &Program) -> bool {
        let Some(address) = faulting_address(&self.0) else {
            return false;
        };

        // For an address from the shadow's start up, such as the 0xE000E000 of a Cortex-M, it is
        // ASan's check of its shadow that faults.
        let is_fixed = |address| harness::is_fixed_address(program, address);
        is_fixed(address) || last_shadowed_by(address).is_some_and(is_fixed)
    }
}

/// Whether a run under a sanitizer has ended by itself, with no complaint.
pub fn ran_clean(finished: &Finished) -> bool {
    matches!(finished.end, End::Exited(_)) && Complaint::of(finished).is_none()
}

impl std::fmt::Display for Complaint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

/// The address that a sanitizer says could not be read or written.
fn faulting_address(words: &str) -> Option<u64> {
    let (_, rest) = words.split_once("SEGV on unknown address 0x")?;
    let digits = rest.split(' ').next()?;
    u64::from_str_radix(digits, 16).ok()
}

/// The last of the addresses that the byte of ASan's shadow at `address` stands for.
fn last_shadowed_by(address: u64) -> Option<u64> {
    let offset = address.checked_sub(SHADOW_START)?;
    let first = offset.checked_mul(SHADOW_SCALE)?;
    Some(first + (SHADOW_SCALE - 1))
}

#[cfg(test)]
pub(super) mod tests {
    use std::time::Duration;

    use super::*;
    use crate::domain::{Language, Origin};
    use crate::process::End;

    fn read(status: i32, errors: &str) -> Option<Complaint> {
        Complaint::of(&Finished {
            end: End::Exited(status),
            stdout: Vec::new(),
            stderr: errors.into(),
            cpu: Duration::ZERO,
        })
    }

    pub fn overflow() -> Complaint {
        let line = "./f.c:3:9: runtime error: signed integer overflow: 2147483647 + 1";
        read(1, line).unwrap()
    }

    pub fn segv_at(address: u64) -> Complaint {
        let line = format!(
            "==7==ERROR: AddressSanitizer: SEGV on unknown address {address:#014x} (pc 0x4011 T0)"
        );
        read(1, &line).unwrap()
    }

    #[test]
    fn a_complaint_loses_what_differs_from_run_to_run() {
        let errors = "=====\n\
            ==41==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x6020 at pc 0x4011\n\
            READ of size 4\n";

        assert_eq!(
            read(1, errors).unwrap().to_string(),
            "ERROR: AddressSanitizer: heap-buffer-overflow"
        );
        assert!(overflow().to_string().starts_with("f.c:3:9: runtime error"));
    }

    #[test]
    fn a_complaint_needs_a_failure_and_a_sanitizers_heading() {
        assert!(read(0, "runtime error: printed by the program").is_none());
        assert!(read(1, "usage: f FILE").is_none());
    }

    #[test]
    fn a_fault_has_no_place_names_or_numbers() {
        let general = Fault::Other("signed integer overflow".to_owned());

        assert_eq!(overflow().fault(), general);
        assert_eq!(segv_at(4095).fault(), Fault::NearNull);
        assert_eq!(segv_at(4096).fault(), Fault::UnmappedAddress);
    }

    #[test]
    fn a_register_is_known_by_its_address_or_by_that_of_its_shadow() {
        let source = "int f(void) { return *(int *)0x40021000 + *(int *)0xE000E004; }";
        let program = Program::single(Language::C, source, Origin::default());
        let shadow = SHADOW_START + 0xE000_E004 / SHADOW_SCALE;

        assert!(segv_at(0x4002_1000).is_at_fixed_address(&program));
        assert!(segv_at(shadow).is_at_fixed_address(&program));
        assert!(!segv_at(8).is_at_fixed_address(&program));
        assert!(!overflow().is_at_fixed_address(&program));
    }
}
