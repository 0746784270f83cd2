#[no_mangle]
pub fn f(a: u32, b: u32) -> u32 {
    let mut sum = a;
    for i in 0..4 {
        sum ^= b >> i;
    }
    sum
}
