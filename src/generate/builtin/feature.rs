use rand::RngExt;
use rand::seq::IndexedRandom;
use strum::VariantArray;

/// Something that a program may use. Each program draws a few, which is what makes programs differ.
#[derive(Debug, Clone, Copy, PartialEq, Eq, VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Feature {
    // Types and storage
    Narrow,
    Wide,
    Floats,
    Globals,
    Statics,
    Pointers,
    Restrict,
    Structs,
    Nested,
    BitFields,
    Packed,
    Constants,
    Closed,
    Qualifiers,
    Flags,
    // Expressions
    Division,
    Shifts,
    Ternary,
    Logic,
    Casts,
    BigNumbers,
    MinMax,
    Rotate,
    ByteSwap,
    Saturate,
    Builtins,
    Tables,
    Helpers,
    Membership,
    Identities,
    // Control flow
    If,
    Ladder,
    EarlyReturn,
    Switch,
    ValueSwitch,
    Goto,
    For,
    TinyLoop,
    Countdown,
    While,
    DoWhile,
    Stride,
    Walk,
    LoopExit,
    NestedLoops,
    Converge,
    Recursion,
    Chase,
    SharedCounter,
    Twins,
    StateMachine,
    Checks,
    Assumptions,
    // Data
    LocalArray,
    StructInit,
    StructCopy,
    ByValue,
    Unions,
    Aliases,
    Volatile,
    Vectors,
    Tuples,
    Escapes,
    Atomics,
    DynamicArrays,
    Lists,
    // Calls
    Calls,
    Strings,
    Callbacks,
    Procedures,
    Library,
    Dispatch,
    // Idioms
    Fill,
    Copy,
    Reduce,
    Search,
    Elementwise,
    Unrolled,
    Serialise,
    Swap,
    Checksum,
    Overflow,
    Matrix,
}

/// These tell a compiler more: a trip count, a value, that two arrays are apart, that accesses are
/// neighbours. A build that makes no use of what it knows is where gaps come from, so each program has a few.
const TELLING: [Feature; 15] = {
    use Feature::*;
    [
        Constants, TinyLoop, Restrict, Globals, Statics, LocalArray, Unrolled, Structs, Vectors,
        Tables, Helpers, Converge, Closed, Checks, Identities,
    ]
};

/// The first thing drawn from a seed, so that it can be known without writing the program.
pub fn draw(rng: &mut impl RngExt) -> Vec<Feature> {
    let count = rng.random_range(3..=8u32) as usize;
    let mut features: Vec<Feature> = Feature::VARIANTS.sample(rng, count).copied().collect();
    for extra in TELLING.sample(rng, 4) {
        features.extend((!features.contains(extra)).then_some(*extra));
    }
    features
}
