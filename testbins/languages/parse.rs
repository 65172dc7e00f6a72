// Input is checked as UTF-8, parsed in a thread, and judged by a panic.
// build: rustc -O
// check: reach --to exit:7 -- @ --sym-stdin 6 => verdict=reached stdin=rs1987
use std::io::Read;

fn main() {
    let mut text = String::new();
    if std::io::stdin().read_to_string(&mut text).is_err() {
        return;
    }
    let Some(digits) = text.strip_prefix("rs").map(str::to_owned) else { return };
    let judge = std::thread::spawn(move || assert!(digits.parse::<u32>() != Ok(1987)));
    if judge.join().is_err() {
        std::process::exit(7);
    }
}
