//! How a shell script measures an artifact without bloathound.

/// One format's fragments of a report and of its `repro.sh`.
pub struct Shell {
    /// Patterns for `grep -E`, of which one matches the first bytes of what the compiler writes, in hex.
    pub magic: &'static [&'static str],
    /// For a measure of some classes of section.
    pub sections: ShellMeasure,
    /// For a measure of some functions. Without it, `scan` judges only whole files of the format.
    pub functions: Option<ShellMeasure>,
}

pub struct ShellMeasure {
    /// Defines a shell function, `size_of`, which prints the size of what `$judged` lists.
    pub size_of: &'static str,
    /// The command by which a reader can check that size.
    pub command: &'static str,
}
