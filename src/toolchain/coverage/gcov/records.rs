//! Takes apart the two files of `--coverage`: the notes (`.gcno`) and the counters (`.gcda`).
//! `gcc/gcov-io.h` in gcc's source describes them.

/// The tags of records.
pub const FUNCTION: u32 = 0x0100_0000;
pub const BLOCKS: u32 = 0x0141_0000;
pub const ARCS: u32 = 0x0143_0000;
pub const LINES: u32 = 0x0145_0000;
pub const ARC_COUNTERS: u32 = 0x01a1_0000;

const WORD: usize = 4;

/// From this release of gcc on, lengths are in bytes and not in words, and a header has a checksum.
const FIRST_WITH_BYTES: u32 = 12;

/// Reads little-endian values one after another, and gives `None` past the end.
pub struct Reader<'a> {
    rest: &'a [u8],
    /// The major release of gcc whose format the file has. clang writes that of gcc 4 or 11.
    pub release: u32,
}

impl<'a> Reader<'a> {
    /// Reads the header that both files have.
    pub fn open(file: &'a [u8], magic: &[u8; WORD]) -> Option<Self> {
        let mut reader = Self {
            rest: file,
            release: 0,
        };
        if reader.word()? != u32::from_be_bytes(*magic) {
            return None;
        }

        // 4.8 is `408*`, and 12.2 is `B22*`.
        reader.release = match reader.word()?.to_be_bytes() {
            [tens @ b'A'..=b'Z', ones @ b'0'..=b'9', ..] => {
                u32::from(tens - b'A') * 10 + u32::from(ones - b'0')
            }
            [major @ b'4'..=b'9', ..] => u32::from(major - b'0'),
            _ => return None,
        };

        // Its stamp and its checksum are of no use, since a compiler's own build fixes them.
        reader.word()?;
        if reader.release >= FIRST_WITH_BYTES {
            reader.word()?;
        }
        Some(reader)
    }

    /// The tag and the content of the next record. `None` at the end of the file.
    pub fn record(&mut self) -> Option<(u32, Self)> {
        let tag = self.word().filter(|&tag| tag != 0)?;

        // Counters that are all zero are left out, and have a negative length.
        let length = self.word()?.cast_signed().max(0).cast_unsigned();
        let content = Self {
            rest: self.take(length)?,
            release: self.release,
        };
        Some((tag, content))
    }

    pub fn word(&mut self) -> Option<u32> {
        let (word, rest) = self.rest.split_first_chunk()?;
        self.rest = rest;
        Some(u32::from_le_bytes(*word))
    }

    pub fn counter(&mut self) -> Option<i64> {
        let (counter, rest) = self.rest.split_first_chunk()?;
        self.rest = rest;
        Some(i64::from_le_bytes(*counter))
    }

    /// It is empty at the end of a list of lines.
    pub fn string(&mut self) -> Option<&'a [u8]> {
        let length = self.word()?;
        self.take(length)?.split(|&byte| byte == 0).next()
    }

    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn words_left(&self) -> usize {
        self.rest.len() / WORD
    }

    fn take(&mut self, length: u32) -> Option<&'a [u8]> {
        let unit = if self.release >= FIRST_WITH_BYTES {
            1
        } else {
            WORD
        };
        self.rest.split_off(..length as usize * unit)
    }
}
