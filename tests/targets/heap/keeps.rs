// Holds 3 MB at the end, after freeing much more.

#[inline(never)]
fn keeps_vector() {
    let mut bytes = vec![1u8; 1 << 20];
    bytes.reserve_exact(2 << 20);
    println!("{}", std::hint::black_box(bytes.leak()).len());
}

#[inline(never)]
fn frees_strings() -> usize {
    (0..100_000).map(|number| format!("{number:100}").len()).sum()
}

fn main() {
    keeps_vector();
    println!("{}", frees_strings());
}
