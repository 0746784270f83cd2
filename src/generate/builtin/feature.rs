//! The features that a program may use, and how a seed chooses among them.

use rand::RngExt;
use rand::seq::IndexedRandom;
use strum::VariantArray;

/// Something that a program may use. Each program draws a few, which is what makes programs differ.
///
/// A feature's name, in kebab case, is the tag by which steering knows it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Feature {
    // Types and storage
    /// Integers of 8 and 16 bits.
    Narrow,
    /// Integers of 64 bits.
    Wide,
    Floats,
    Globals,
    Statics,
    Pointers,
    Restrict,
    Structs,
    /// Structs and arrays within structs.
    Nested,
    BitFields,
    Packed,
    /// Constants where there would otherwise be variables.
    Constants,
    /// Inputs are static variables, so the compiler sees the whole program.
    Closed,
    /// Locals that are `volatile`, `register`, `_Atomic` and so on.
    Qualifiers,
    /// A `_Bool` that one test sets and a later one reads.
    Flags,

    // Expressions
    Division,
    Shifts,
    Ternary,
    /// `&&` and `||`.
    Logic,
    Casts,
    BigNumbers,
    MinMax,
    Rotate,
    ByteSwap,
    Saturate,
    /// `__builtin_popcount` and the like.
    Builtins,
    /// Look-ups in a `static const` array.
    Tables,
    /// Calls of the program's own pure functions.
    Helpers,
    /// `a == 9 || a == 12`, or `a >= 48 && a <= 57`.
    Membership,
    /// Expressions that repeat their parts, such as `(a | b) - (a & b)`.
    Identities,
    /// Random formulas of a few integers, and of each other.
    Algebra,
    /// The same for floats, with `fabs`, `isnan` and the like.
    FloatAlgebra,

    // Control flow
    If,
    /// A chain of `else if`.
    Ladder,
    EarlyReturn,
    Switch,
    /// A switch that only picks a value.
    ValueSwitch,
    Goto,
    For,
    /// Loops of two to four iterations.
    TinyLoop,
    Countdown,
    While,
    DoWhile,
    /// Loops that count in steps of more than one.
    Stride,
    /// A loop that moves a pointer.
    Walk,
    /// `break`, `continue` or `return` within a loop.
    LoopExit,
    NestedLoops,
    /// `while (v) v >>= 1;`
    Converge,
    Recursion,
    /// `while (reach < n) reach += 3;`
    Chase,
    /// A loop whose counter is a static variable.
    SharedCounter,
    /// An `if` whose arms are nearly the same.
    Twins,
    StateMachine,
    /// `if (test) fault();`, where a compiler might prove the test false.
    Checks,
    /// `if (test) __builtin_unreachable();`
    Assumptions,

    // Data
    LocalArray,
    StructInit,
    StructCopy,
    /// Structs that are passed and returned by value.
    ByValue,
    Unions,
    /// A pointer to one of two variables.
    Aliases,
    Volatile,
    Vectors,
    /// Functions that return a struct which is computed field by field.
    Tuples,
    /// A local whose address is stored in a static pointer.
    Escapes,
    Atomics,
    DynamicArrays,
    Lists,

    // Calls
    /// Calls of external functions.
    Calls,
    Strings,
    Callbacks,
    /// Calls of the program's own functions that have side effects.
    Procedures,
    /// `strcpy`, `strcmp` and the like.
    Library,
    /// Calls through a table of functions.
    Dispatch,
    /// A function with `...`.
    Variadic,
    /// `snprintf`.
    Formats,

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
    /// `__builtin_add_overflow` and the like.
    Overflow,
    Matrix,
}

/// The features that tell a compiler more: a trip count, a value, that two arrays do not overlap,
/// that accesses are neighbours, or that two parts of a formula are the same.
///
/// Size gaps come from a build that makes no use of what it knows, so each program gets a few.
const INFORMATIVE: [Feature; 16] = [
    Feature::Constants,
    Feature::TinyLoop,
    Feature::Restrict,
    Feature::Globals,
    Feature::Statics,
    Feature::LocalArray,
    Feature::Unrolled,
    Feature::Structs,
    Feature::Vectors,
    Feature::Tables,
    Feature::Helpers,
    Feature::Converge,
    Feature::Closed,
    Feature::Checks,
    Feature::Identities,
    Feature::Algebra,
];
const INFORMATIVE_PER_PROGRAM: usize = 4;

/// Draws the features of a program.
///
/// This is the first use of a seed, so that steering can know them without writing the program.
pub fn draw(rng: &mut impl RngExt) -> Vec<Feature> {
    let count = rng.random_range(3..=8u32) as usize;
    let mut features: Vec<Feature> = Feature::VARIANTS.sample(rng, count).copied().collect();

    for feature in INFORMATIVE.sample(rng, INFORMATIVE_PER_PROGRAM) {
        if !features.contains(feature) {
            features.push(*feature);
        }
    }
    features
}
