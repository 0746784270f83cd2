//! What the decoder must know about ARM that Capstone does not tell it.

use object::read::elf::{AttributeReader, AttributesSection};
use object::{Endianness, Object, ObjectSection, elf};

/// The length in bytes of every instruction but Thumb's short ones.
pub(super) const INSTRUCTION_LENGTH: usize = 4;

// These are tags in the section `.ARM.attributes`, under the names that ARM's ABI gives them.
const TAG_CPU_RAW_NAME: u64 = 4;
const TAG_CPU_NAME: u64 = 5;
const TAG_CPU_ARCH: u64 = 6;
const TAG_CPU_ARCH_PROFILE: u64 = 7;
const TAG_CONFORMANCE: u64 = 67;

const ARCH_V8_1_M: u64 = 21;
const PROFILE_MICROCONTROLLER: u64 = b'M' as u64;

/// The kind of processor that an object was compiled for.
#[derive(Default)]
pub(super) struct Profile {
    pub is_microcontroller: bool,
    /// Whether it is Armv8.1-M, whose vector and loop instructions take the place of others.
    is_v8_1_m: bool,
}

impl Profile {
    /// Returns `None` if the object has no ARM attributes, or they are damaged.
    pub fn of(file: &object::File) -> Option<Self> {
        let mut attributes = file_attributes(file)?;
        let mut profile = Self::default();
        loop {
            match attributes.read_tag().ok()? {
                Some(TAG_CPU_RAW_NAME | TAG_CPU_NAME | TAG_CONFORMANCE) => {
                    attributes.read_string().ok()?;
                }
                Some(TAG_CPU_ARCH) => {
                    profile.is_v8_1_m = attributes.read_integer().ok()? == ARCH_V8_1_M;
                }
                Some(TAG_CPU_ARCH_PROFILE) => {
                    let letter = attributes.read_integer().ok()?;
                    profile.is_microcontroller = letter == PROFILE_MICROCONTROLLER;
                }
                // The tags above come before all others, so there is no need to read on.
                _ => return Some(profile),
            }
        }
    }

    /// Whether the Thumb instruction with these two halfwords may mean something here that Capstone does not know.
    pub fn reuses_encoding(&self, first: u16, second: u16) -> bool {
        if !self.is_v8_1_m {
            return false;
        }

        let is_vector_or_float = first & 0xec00 == 0xec00;
        let is_select_or_long_shift = first & 0xfff0 == 0xea50;
        let is_loop = first & 0xf800 == 0xf000 && second & 0xd000 == 0xc000;
        let is_pointer_authentication = matches!(first & 0xfff0, 0xfb50 | 0xfb60);
        let is_clear_registers = first == 0xe89f;
        is_vector_or_float
            || is_select_or_long_shift
            || is_loop
            || is_pointer_authentication
            || is_clear_registers
    }
}

/// The length in bytes of the Thumb instruction that starts with `first_halfword`.
pub(super) fn thumb_instruction_length(first_halfword: u16) -> usize {
    const FIRST_WIDE_ENCODING: u16 = 0xe800;

    if first_halfword < FIRST_WIDE_ENCODING {
        2
    } else {
        4
    }
}

/// The attributes that hold for the whole file. They are the first group in the first vendor's subsection.
fn file_attributes<'data>(file: &object::File<'data>) -> Option<AttributeReader<'data>> {
    type Section<'data> = AttributesSection<'data, elf::FileHeader32<Endianness>>;

    let data = file.section_by_name(".ARM.attributes")?.data().ok()?;
    let section = Section::new(file.endianness(), data).ok()?;
    let vendor = section.subsections().ok()?.next().ok()??;
    let group = vendor.subsubsections().next().ok()??;
    Some(group.attributes())
}
