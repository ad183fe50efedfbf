//! Parsing and evaluating a configuration.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    // The limits on nesting are set for the stack that the binary gives itself.
    let evaluate = || tfsleuth::fuzzing::configuration(text);
    std::thread::scope(|scope| {
        drop(std::thread::Builder::new().stack_size(64 << 20).spawn_scoped(scope, evaluate))
    });
});
