//! What the table says of one builtin, and the words that its rows are written in.

use serde::{Deserialize, Serialize};

/// The instructions of a function such as `sin` or `log`.
pub const USUAL_LENGTH: u8 = 22;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Builtin {
    pub class: Class,
    pub cost: Cost,
    /// The instructions that a GPU takes for one lane in single precision, or the steps of a collective.
    pub length: u8,
    /// All the memory that it touches through its arguments. A call has only those uses whose argument
    /// it has, as a pointer or an image, since overloads of one name can differ.
    pub pointers: &'static [PointerUse],
    /// Its value, where the workload analysis can follow that.
    pub formula: Option<Formula>,
    /// How an atomic changes its element, where that is one of these ways.
    pub update: Option<AtomicUpdate>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtomicUpdate {
    /// It adds or subtracts its second argument, or one if it has none.
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
    /// It takes the value to expect and the new one, and gives what it found.
    CompareExchange,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Its result follows from its arguments and from what it reads, and it changes only what it writes.
    Plain,
    /// It gives an id, a size, or a property of an image.
    Query(Query),
    /// It touches memory in one step, so its result depends on the order of the work-items.
    Atomic,
    /// It orders the memory accesses of the calling work-item, and waits for no other.
    Fence,
    /// It waits for the whole team.
    Barrier(Team),
    /// The team calls it together, and values cross between its work-items.
    Collective(Team),
    /// The work-group calls it with equal arguments, and the copy is made once.
    GroupCopy,
    /// It acts on something other than the memory behind its arguments.
    Effect(Effect),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Team {
    WorkGroup,
    SubGroup,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Print,
    /// It reads, writes, reserves or inspects a pipe.
    Pipe,
    /// It does so for a whole team at once.
    TeamPipe(Team),
    /// It starts another kernel.
    Enqueue,
    /// It creates, signals or releases an event, or enqueues a marker.
    Event,
    Clock,
    /// It ends the kernel.
    Trap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Query {
    // These take a dimension.
    GlobalId,
    GlobalSize,
    GlobalOffset,
    LocalId,
    LocalSize,
    EnqueuedLocalSize,
    GroupId,
    GroupCount,
    // These are of all dimensions together.
    Dimensions,
    GlobalLinearId,
    LocalLinearId,
    // These depend on the width of a sub-group.
    SubGroupSize,
    MaxSubGroupSize,
    SubGroupCount,
    SubGroupId,
    SubGroupLocalId,
    SubGroupMask,
    /// A property of an image, by the name that `--arg` gives it. `dim` is all of its sides.
    Image(&'static str),
}

/// The work of one call, beside the bytes that it moves. Math on integers costs as [`Cost::Integer`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cost {
    /// The launch or the compiler provides the result.
    Free,
    /// One instruction, whatever the width.
    Move,
    /// An integer operation for each lane.
    Integer,
    /// A multiplication and an addition for each lane.
    Fused,
    /// An instruction or two for each lane.
    SimpleMath,
    /// What hardware approximates directly.
    NativeMath,
    Math,
    Atomic,
    Barrier,
    Image,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PointerUse {
    /// Counted from 0.
    pub argument: usize,
    pub reads: bool,
    pub writes: bool,
    pub extent: Extent,
}

/// The bytes that a call touches. Every number in here is that of an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// One value of the result's type.
    LikeResult,
    /// An `int` for each lane of the result.
    IntPerLane,
    /// One value of the type that the first pointer points to.
    Pointee,
    /// As many bytes as this argument says.
    Bytes(usize),
    /// The vector that is loaded, or else the first argument, at an index that counts such vectors.
    Vector { index: usize },
    /// The same, stored as `half`. Where it is `aligned`, a vector of three takes the room of four.
    HalfVector { index: usize, aligned: bool },
    /// One pixel of an image.
    Pixel,
    /// A value for each work-item of the sub-group, side by side.
    SubGroupBlock,
    /// `count` values like the pointee. In global memory they are `stride` such values apart.
    Elements { count: usize, stride: Option<usize> },
    /// An amount that the call does not show, such as a string or a list of events.
    Unsized,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Formula {
    /// The first argument, unchanged.
    Identity,
    /// A conversion as a cast makes it.
    Convert,
    /// A conversion to an integer that rounds a float in this way, and may keep within the range of its result.
    ConvertToInteger(MathFunction, Saturation),
    Min,
    Max,
    Clamp,
    Abs,
    AbsoluteDifference,
    SaturatingAdd,
    SaturatingSubtract,
    SaturatingMultiplyAdd,
    /// Half of a sum, rounded down or up.
    HalfSum {
        rounds_up: bool,
    },
    /// The upper half of a product, plus any third argument.
    UpperProduct,
    Upsample,
    BitSelect,
    Rotate,
    /// One half of the first two arguments side by side, shifted by the third.
    FunnelShift {
        is_left: bool,
    },
    /// It gives 1 where this holds for floats, and -1 in a vector.
    Test(FloatTest),
    Sign,
    Step,
    Mix,
    PowerOfInteger,
    /// Whether the argument is other than zero in any work-item of the team, or in all.
    AnyInTeam,
    AllInTeam,
    /// The first argument as the work-item of the team has it that the others name.
    Broadcast,
    Multiply,
    MultiplyAdd,
    Divide,
    Select,
    /// Whether the top bit is set in any lane, or in all.
    Any,
    All,
    LeadingZeros,
    TrailingZeros,
    Popcount,
    Dot,
    Length,
    Distance,
    Hypot,
    Math(MathFunction),
    Pair(PairFunction),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Saturation {
    Without,
    Signed,
    Unsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatTest {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    LessOrGreater,
    Ordered,
    /// Also of one argument, which is then a NaN.
    Unordered,
    Finite,
    Infinite,
    Normal,
    Negative,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum MathFunction {
    Floor,
    Ceil,
    Round,
    RoundToEven,
    Trunc,
    Sqrt,
    Cbrt,
    Rsqrt,
    Recip,
    Fract,
    Log,
    Log2,
    Log10,
    Log1p,
    Exp,
    Exp2,
    Exp10,
    Expm1,
    Sin,
    Cos,
    Tan,
    SinPi,
    CosPi,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Tanh,
    Degrees,
    Radians,
}

/// A function of two floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum PairFunction {
    Power,
    Atan2,
    Fmod,
    CopySign,
}

impl Builtin {
    /// Whether a call may be repeated, dropped or moved: its result follows from its arguments alone.
    pub fn is_pure(&self) -> bool {
        self.class == Class::Plain && self.pointers.is_empty()
    }

    /// The length of a math function where no hardware approximates it. Every device has roots and divisions.
    pub fn library_length(&self) -> u8 {
        use MathFunction::*;
        match self.formula {
            _ if self.cost == Cost::Math => self.length,
            _ if self.is_inlined() => USUAL_LENGTH / 2,
            Some(Formula::Pair(PairFunction::Power)) => 3 * USUAL_LENGTH,
            Some(Formula::Math(Tan | Exp2 | Exp10 | Log | Log2 | Log10)) => USUAL_LENGTH,
            _ => 0,
        }
    }

    /// Whether a CPU's library has it as a few instructions without a branch, which go into vector code.
    pub fn is_inlined(&self) -> bool {
        use MathFunction::*;
        match self.formula {
            Some(Formula::Math(Exp | Tanh)) => true,
            Some(Formula::Math(Sin | Cos)) => self.cost == Cost::NativeMath,
            _ => false,
        }
    }

    pub fn is_power(&self) -> bool {
        matches!(self.formula, Some(Formula::Pair(PairFunction::Power) | Formula::PowerOfInteger))
    }

    /// Whether it converts to an integer, and rounds otherwise than a cast does.
    pub fn rounds(&self) -> bool {
        matches!(self.formula, Some(Formula::ConvertToInteger(rounding, _)) if rounding != MathFunction::Trunc)
    }

    pub fn query(&self) -> Option<Query> {
        match self.class {
            Class::Query(query) => Some(query),
            _ => None,
        }
    }

    /// Whether every work-item of the group must reach it, though it passes no values between them.
    pub fn is_group_barrier(&self) -> bool {
        matches!(self.class, Class::Barrier(Team::WorkGroup) | Class::GroupCopy)
    }

    /// Whether what it does depends on which work-items share a sub-group, or on the others' values.
    pub fn crosses_lanes(&self) -> bool {
        self.uses_sub_groups() || matches!(self.class, Class::Collective(_) | Class::Effect(Effect::TeamPipe(_)))
    }

    pub fn uses_sub_groups(&self) -> bool {
        match self.class {
            Class::Barrier(team) | Class::Collective(team) | Class::Effect(Effect::TeamPipe(team)) => {
                team == Team::SubGroup
            }
            Class::Query(query) => query.is_of_sub_group(),
            _ => false,
        }
    }

    /// Whether it does anything beside giving a result and touching the memory behind its arguments.
    pub fn has_other_effects(&self) -> bool {
        matches!(self.class, Class::Effect(_))
    }

    /// Whether work-items that pass equal arguments can get different results.
    pub fn varies_by_itself(&self) -> bool {
        match self.class {
            Class::Query(query) => query.is_id(),
            Class::Atomic | Class::Collective(_) | Class::Effect(_) => true,
            Class::Plain | Class::Fence | Class::Barrier(_) | Class::GroupCopy => false,
        }
    }

    pub(super) const fn touching(self, pointers: &'static [PointerUse]) -> Builtin {
        Builtin { pointers, ..self }
    }

    pub(super) const fn giving(self, formula: Formula) -> Builtin {
        Builtin { formula: Some(formula), ..self }
    }

    pub(super) const fn updating(self, update: AtomicUpdate) -> Builtin {
        Builtin { update: Some(update), ..self }
    }

    pub(super) const fn taking(self, length: u8) -> Builtin {
        Builtin { length, ..self }
    }

    pub(super) const fn costing(self, cost: Cost) -> Builtin {
        Builtin { cost, ..self }
    }
}

impl Query {
    pub fn takes_dimension(self) -> bool {
        use Query::*;
        matches!(
            self,
            GlobalId | GlobalSize | GlobalOffset | LocalId | LocalSize | EnqueuedLocalSize | GroupId | GroupCount
        )
    }

    /// Whether it tells work-items apart.
    pub fn is_id(self) -> bool {
        use Query::*;
        let is_of_lanes = matches!(self, SubGroupId | SubGroupLocalId | SubGroupMask);
        is_of_lanes || matches!(self, GlobalId | LocalId | GroupId | GlobalLinearId | LocalLinearId)
    }

    pub fn is_of_sub_group(self) -> bool {
        use Query::*;
        matches!(self, SubGroupSize | MaxSubGroupSize | SubGroupCount | SubGroupId | SubGroupLocalId | SubGroupMask)
    }
}

const fn new(class: Class, cost: Cost) -> Builtin {
    Builtin { class, cost, length: 1, pointers: &[], formula: None, update: None }
}

pub(super) const FREE: Builtin = new(Class::Plain, Cost::Free);
pub(super) const MOVE: Builtin = new(Class::Plain, Cost::Move);
pub(super) const INTEGER: Builtin = new(Class::Plain, Cost::Integer);
pub(super) const FUSED: Builtin = new(Class::Plain, Cost::Fused).giving(Formula::MultiplyAdd);
pub(super) const SIMPLE_MATH: Builtin = new(Class::Plain, Cost::SimpleMath);
pub(super) const NATIVE_MATH: Builtin = new(Class::Plain, Cost::NativeMath);
pub(super) const MATH: Builtin = new(Class::Plain, Cost::Math).taking(USUAL_LENGTH);
pub(super) const IMAGE: Builtin = new(Class::Plain, Cost::Image);
pub(super) const FENCE: Builtin = new(Class::Fence, Cost::Integer);
pub(super) const GROUP_COPY: Builtin = new(Class::GroupCopy, Cost::Move);
pub(super) const WORK_GROUP: Builtin = new(Class::Collective(Team::WorkGroup), Cost::Barrier);
pub(super) const SUB_GROUP: Builtin = new(Class::Collective(Team::SubGroup), Cost::Integer);
pub(super) const ATOMIC: Builtin = new(Class::Atomic, Cost::Atomic);
pub(super) const ATOMIC_LOAD: Builtin = ATOMIC.touching(&[reads(0, Extent::Pointee)]);
pub(super) const ATOMIC_STORE: Builtin = ATOMIC.touching(&[writes(0, Extent::Pointee)]);
pub(super) const ATOMIC_UPDATE: Builtin = ATOMIC.touching(&[updates(0, Extent::Pointee)]);
/// Where the comparison fails, it stores what it found through its second argument.
pub(super) const ATOMIC_COMPARE: Builtin = ATOMIC.touching(&[updates(0, Extent::Pointee), updates(1, Extent::Pointee)]);

pub(super) const fn to_integer(rounding: MathFunction, saturation: Saturation) -> Builtin {
    INTEGER.giving(Formula::ConvertToInteger(rounding, saturation))
}

pub(super) const fn float_test(test: FloatTest) -> Builtin {
    INTEGER.giving(Formula::Test(test))
}

pub(super) const fn query(query: Query) -> Builtin {
    new(Class::Query(query), Cost::Free)
}

pub(super) const fn barrier(team: Team) -> Builtin {
    new(Class::Barrier(team), Cost::Barrier)
}

pub(super) const fn effect(effect: Effect) -> Builtin {
    new(Class::Effect(effect), Cost::Integer)
}

pub(super) const fn reads(argument: usize, extent: Extent) -> PointerUse {
    PointerUse { argument, reads: true, writes: false, extent }
}

pub(super) const fn writes(argument: usize, extent: Extent) -> PointerUse {
    PointerUse { argument, reads: false, writes: true, extent }
}

pub(super) const fn updates(argument: usize, extent: Extent) -> PointerUse {
    PointerUse { argument, reads: true, writes: true, extent }
}
