//! Most of a hook's time and memory go to loading the binary, so on Linux it is linked to load less.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=hook_order.ld");
    println!("cargo::rerun-if-env-changed=TOOLGATE_LAYOUT");
    println!("cargo::rerun-if-env-changed=TOOLGATE_LINK_MAP");
    let variable = |name| env::var(name).unwrap_or_default();
    // Not every linker reads such a script, so a build that may have chosen its own is left alone.
    let is_default = variable("RUSTC_LINKER").is_empty() && variable("CARGO_ENCODED_RUSTFLAGS").is_empty();
    if is_default && variable("PROFILE") == "release" && variable("TARGET").ends_with("-linux-gnu") {
        // The unwinder, which would otherwise be a shared library of its own.
        println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
        // The kernel maps code 64 KB at a time, so scattered functions would bring in most of the binary.
        // Without this order a hook takes 13% longer.
        let script = match env::var("TOOLGATE_LAYOUT") {
            // `cargo xtask dist` has an exact script for this very build.
            Ok(script) => {
                println!("cargo::rustc-link-arg-bins=-Wl,-zmax-page-size=65536,-zseparate-loadable-segments");
                script
            }
            Err(_) => format!("{}/hook_order.ld", variable("CARGO_MANIFEST_DIR")),
        };
        println!("cargo::rustc-link-arg-bins=-T{script}");
        // Asking for the map with a flag of rustc's would change the names of the sections in it.
        if let Ok(map) = env::var("TOOLGATE_LINK_MAP") {
            println!("cargo::rustc-link-arg-bins=-Wl,-Map={map}");
        }
        // At a fixed address there are not 9,000 pointers to relocate at each start, which takes 12% longer. The
        // stack, the heap and the libraries are still placed at random.
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
