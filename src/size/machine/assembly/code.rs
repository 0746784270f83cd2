//! Lists the instructions of one function, from `objdump`'s lines or from our own decoder.
//!
//! Both print a branch's destination as a number. That is taken out of the operands, and comes back as a place in the
//! function or as the name of another, so that a function reads the same wherever it lies in its section.

use std::ops::Range;

use object::Architecture;

use super::Function;
use super::layout::Layout;
use crate::domain::ObjdumpLine;
use crate::size::Instruction;
use crate::size::demangle;
use crate::size::instruction::may_name_destination;
use crate::size::machine::decoder::Decoder;

/// One function's part of its section.
///
/// In this file an address counts from the start of the section, and an offset from the start of the function.
pub(super) struct FunctionCode<'a> {
    layout: &'a Layout<'a>,
    addresses: Range<u64>,
}

struct Decoded {
    instruction: Instruction,
    /// The address that a direct branch leads to. The instruction's operands then lack it.
    destination: Option<u64>,
}

impl<'a> FunctionCode<'a> {
    pub fn new(layout: &'a Layout<'a>, addresses: Range<u64>) -> Self {
        Self { layout, addresses }
    }

    /// `objdump` holds the lines of the whole section. `decoder` is used only if they lack this function.
    pub fn disassemble(
        &self,
        symbol: &str,
        decoder: &Decoder,
        objdump: &[ObjdumpLine],
    ) -> Function {
        let listing = if line_at(objdump, self.addresses.start).is_some() {
            self.read_objdump(objdump)
        } else {
            self.decode(decoder)
        };

        let mut instructions = Vec::new();
        let mut branches_to = Vec::new();
        for decoded in listing {
            let mut instruction = decoded.instruction;
            instruction.relocation = self.relocation_in(&instruction);

            // Until it is linked, the number in a relocated branch means nothing.
            if let Some(destination) = decoded.destination
                && instruction.relocation.is_none()
                && let Some(callee) = self.name_destination(&mut instruction, destination)
            {
                branches_to.push(callee.to_owned());
            }

            let trimmed_length = instruction.operands.trim_end().len();
            instruction.operands.truncate(trimmed_length);
            instructions.push(instruction);
        }

        Function {
            symbol: symbol.into(),
            instructions,
            branches_to,
        }
    }

    /// Bytes that `objdump` left out, or did not know, are shown as bytes.
    fn read_objdump(&self, lines: &[ObjdumpLine]) -> Vec<Decoded> {
        let mut listing = Vec::new();
        let mut address = self.addresses.start;
        while address < self.addresses.end {
            let line = line_at(lines, address);
            let length = line.map_or(1, |line| line.length.max(1));
            let end = address.saturating_add(length).min(self.addresses.end);

            let offset = address - self.addresses.start;
            let bytes = self.bytes(address..end);
            listing.push(match line {
                Some(line) if !line.mnemonic.is_empty() => Decoded {
                    instruction: Instruction::new(offset, bytes, &line.mnemonic, &line.operands),
                    destination: line.destination,
                },
                _ => Decoded {
                    instruction: Instruction::undecoded(offset, bytes),
                    destination: None,
                },
            });
            address = end;
        }
        listing
    }

    fn decode(&self, decoder: &Decoder) -> Vec<Decoded> {
        let mut listing = Vec::new();
        let mut address = self.addresses.start;
        while address < self.addresses.end {
            // The decoder gets the bytes of only one mode at a time.
            let mode = self.layout.mode_at(address);
            let mode_end = self.layout.next_mode_start(address).unwrap_or(u64::MAX);
            let bytes = self.bytes(address..mode_end.min(self.addresses.end));

            let offset = address - self.addresses.start;
            for mut instruction in decoder.decode(bytes, offset, mode) {
                address += instruction.bytes.len() as u64;
                let destination = self.take_destination(&mut instruction);
                listing.push(Decoded {
                    instruction,
                    destination,
                });
            }
        }
        listing
    }

    /// Takes the number off the end of a direct branch that Capstone printed, and returns the address it stands for.
    fn take_destination(&self, instruction: &mut Instruction) -> Option<u64> {
        let last_operand = instruction.operands.rsplit(' ').next()?;
        let distance = parse_distance(last_operand)?;
        if !may_name_destination(&instruction.mnemonic) {
            return None;
        }

        let remaining_length = instruction.operands.len() - last_operand.len();
        instruction.operands.truncate(remaining_length);

        // For RISC-V, Capstone counts from the branch itself. For the others it prints an offset in the function.
        let origin = match self.layout.architecture {
            Architecture::Riscv32 | Architecture::Riscv64 => self.address_of(instruction),
            _ => self.addresses.start,
        };
        Some(origin.wrapping_add_signed(distance.into()))
    }

    /// Writes into `branch` where it leads: `@1c` for an offset in this function, the name of another function, or
    /// else a distance such as `.+8`. Returns the symbol of the other function, if it leads to one.
    fn name_destination(&self, branch: &mut Instruction, encoded: u64) -> Option<&str> {
        let address = self.address_of(branch);
        let relocated = self.layout.local_branches.get(&address);
        let destination = relocated.copied().unwrap_or(encoded);

        if self.addresses.contains(&destination) {
            let offset = destination - self.addresses.start;
            branch.operands += &format!("@{offset:x}");
            branch.target = Some(offset);
            None
        } else if let Some(callee) = self.layout.function_starts.get(&destination) {
            branch.relocation = Some(demangle(callee));
            Some(callee)
        } else {
            let distance = destination.wrapping_sub(address) as i64;
            branch.operands += &format!(".{distance:+}");
            None
        }
    }

    /// The name of the first relocation among the bytes of `instruction`.
    fn relocation_in(&self, instruction: &Instruction) -> Option<String> {
        let start = self.address_of(instruction);
        let end = start + instruction.bytes.len() as u64;
        let (_, name) = self.layout.relocations.range(start..end).next()?;
        Some(name.clone())
    }

    fn address_of(&self, instruction: &Instruction) -> u64 {
        self.addresses.start + instruction.offset
    }

    fn bytes(&self, addresses: Range<u64>) -> &[u8] {
        &self.layout.data[addresses.start as usize..addresses.end as usize]
    }
}

/// `lines` is in the order of addresses.
fn line_at(lines: &[ObjdumpLine], address: u64) -> Option<&ObjdumpLine> {
    let found = lines.binary_search_by_key(&address, |line| line.offset);
    lines.get(found.ok()?)
}

/// Reads a number as Capstone prints it, such as `12`, `#0x1c` or `-0x8`.
fn parse_distance(operand: &str) -> Option<i32> {
    let digits = operand.trim_start_matches(['#', '-']);
    let magnitude: u64 = match digits.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16).ok()?,
        None => digits.parse().ok()?,
    };

    // A place before the function is printed as a huge number, like 0xfffffff0. Its low 32 bits are the distance.
    let distance = magnitude as i32;
    if operand.contains('-') {
        Some(distance.wrapping_neg())
    } else {
        Some(distance)
    }
}
