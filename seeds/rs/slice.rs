#[no_mangle]
pub fn f(s: &[u8], at: usize) -> u8 {
    s.get(at).copied().unwrap_or(0)
}
