fn main() {
    let total: usize = std::env::args().map(|a| a.len()).filter(|n| n % 2 == 0).sum();
    println!("{}", total);
}
