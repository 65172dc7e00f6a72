// Rust calls libc through the GOT, and its library has an inlined strlen of its own.
// build: rustc -O
// check: reach --to strlen -- @ --sym-stdin 1 => verdict=reached stdin=k
use std::io::Read;

fn main() {
    let mut text = [0u8; 2];
    if std::io::stdin().read(&mut text[..1]).is_ok() && text[0] == b'k' {
        std::process::exit(unsafe { std::ffi::CStr::from_ptr(text.as_ptr().cast()) }.to_bytes().len() as i32);
    }
}
