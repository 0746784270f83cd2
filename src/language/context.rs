//! Tells whether a program's context is safe to pass to a compiler.

/// The harmless options whose value is the next word, and those whose value is joined to them.
const WITH_SEPARATE_VALUE: [&str; 4] = ["-D", "-U", "-I", "-isystem"];
const WITH_JOINED_VALUE: [&str; 4] = ["-D", "-U", "-I", "-std="];

/// Whether these arguments can't make a compiler run or write anything of a stranger's choosing.
pub fn is_plain_context(context: &[String]) -> bool {
    let mut words = context.iter().map(String::as_str);
    while let Some(word) = words.next() {
        let value = if WITH_SEPARATE_VALUE.contains(&word) {
            words.next()
        } else {
            WITH_JOINED_VALUE
                .iter()
                .find_map(|option| word.strip_prefix(option))
        };

        // A compiler reads more options from the file that an `@` names.
        let is_harmless = value.is_some_and(|value| !value.starts_with('@'));
        if !is_harmless {
            return false;
        }
    }
    true
}
