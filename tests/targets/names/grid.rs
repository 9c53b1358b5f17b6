struct Grid<T>(T);

trait Total {
    fn total(&self) -> usize;
}

#[inline(always)]
fn scale(value: usize) -> usize {
    black_box(value) * 3
}

impl<T: Copy + Into<usize>> Total for Grid<T> {
    #[inline(never)]
    fn total(&self) -> usize {
        scale(self.0.into())
    }
}

fn main() {
    black_box(black_box(&Grid(1u8)).total());
}

// The standard library has this only since Rust 1.66.
#[inline(always)]
fn black_box<T: Copy>(value: T) -> T {
    unsafe { std::ptr::read_volatile(&value) }
}
