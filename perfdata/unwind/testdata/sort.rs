// Spends its time in Rust's standard library and the allocator, on two threads.

#[inline(never)]
fn sort_words(count: u64) -> usize {
    let mut words: Vec<String> = (0..count).map(|n| (n * 7919 % 100_003).to_string()).collect();
    words.sort();
    words.dedup();
    words.len()
}

fn main() {
    let other = std::thread::spawn(|| sort_words(200_000));
    println!("{}", sort_words(200_000) + other.join().unwrap());
}
