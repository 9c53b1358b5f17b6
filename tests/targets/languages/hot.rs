struct Shape<T>(T);

impl Shape<u64> {
    #[inline(never)]
    fn spin(&mut self) {
        for i in 0..300_000_000u64 {
            unsafe { std::ptr::write_volatile(&mut self.0, self.0.wrapping_mul(31).wrapping_add(i)) };
        }
    }
}

fn main() {
    let mut shape = Shape(1u64);
    shape.spin();
    println!("{}", shape.0);
}
