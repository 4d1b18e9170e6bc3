//! What only IR has: LLVM's intrinsics, and the functions that clang calls for pipes, samplers and child kernels.

use super::Row;
use super::entry::Extent::*;
use super::entry::MathFunction::*;
use super::entry::*;

const PIPE: Builtin = effect(Effect::Pipe);

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    ("llvm.{assume,lifetime,dbg,experimental.noalias.scope.decl,is.constant,objectsize,prefetch}", FREE),
    ("llvm.{expect,annotation,ptr.annotation}", FREE.giving(Formula::Identity)),
    ("llvm.{,debug,ubsan}trap", effect(Effect::Trap)),
    ("llvm.read{cycle,steady}counter", effect(Effect::Clock)),
    ("llvm.{memcpy,memmove}", MOVE.touching(&[reads(1, Bytes(2)), writes(0, Bytes(2))])),
    ("llvm.memset", MOVE.touching(&[writes(0, Bytes(2))])),

    ("llvm.{smin,umin,minnum,minimum}", SIMPLE_MATH.giving(Formula::Min)),
    ("llvm.{smax,umax,maxnum,maximum}", SIMPLE_MATH.giving(Formula::Max)),
    ("llvm.{abs,fabs}", SIMPLE_MATH.giving(Formula::Abs)),
    ("llvm.{s,u}sub.sat", INTEGER.giving(Formula::SaturatingSubtract)),
    ("llvm.{s,u}add.sat", INTEGER.giving(Formula::SaturatingAdd)),
    ("llvm.fshl", INTEGER.giving(Formula::FunnelShift { is_left: true })),
    ("llvm.fshr", INTEGER.giving(Formula::FunnelShift { is_left: false })),
    ("llvm.ctlz", INTEGER.giving(Formula::LeadingZeros)),
    ("llvm.cttz", INTEGER.giving(Formula::TrailingZeros)),
    ("llvm.ctpop", INTEGER.giving(Formula::Popcount)),
    ("llvm.{bswap,bitreverse,ptrmask,scmp,ucmp,is.fpclass} llvm.{sshl,ushl}.sat", INTEGER),
    ("llvm.{s,u}{add,sub,mul}.with.overflow llvm.fpto{si,ui}.sat llvm.convert.{to,from}.fp16", INTEGER),
    ("llvm.vector.reduce.{add,mul,and,or,xor,smin,smax,umin,umax}", INTEGER),

    ("llvm.{fma,fmuladd}", FUSED),
    ("llvm.floor", SIMPLE_MATH.giving(Formula::Math(Floor))),
    ("llvm.ceil", SIMPLE_MATH.giving(Formula::Math(Ceil))),
    ("llvm.round", SIMPLE_MATH.giving(Formula::Math(Round))),
    ("llvm.trunc", SIMPLE_MATH.giving(Formula::Math(Trunc))),
    ("llvm.{rint,nearbyint,roundeven}", SIMPLE_MATH.giving(Formula::Math(RoundToEven))),
    ("llvm.copysign", SIMPLE_MATH.giving(Formula::Pair(PairFunction::CopySign))),
    ("llvm.{lrint,llrint,lround,llround,ldexp,canonicalize}", SIMPLE_MATH),
    ("llvm.vector.reduce.{fadd,fmul,fmin,fmax}", SIMPLE_MATH),
    ("llvm.sqrt", NATIVE_MATH.taking(8).giving(Formula::Math(Sqrt))),
    ("llvm.log2", MATH.giving(Formula::Math(Log2))),
    ("llvm.exp2", MATH.taking(6).giving(Formula::Math(Exp2))),
    ("llvm.sin", MATH.giving(Formula::Math(Sin))),
    ("llvm.cos", MATH.giving(Formula::Math(Cos))),
    ("llvm.tan", MATH.giving(Formula::Math(Tan))),
    ("llvm.exp", MATH.taking(10).giving(Formula::Math(Exp))),
    ("llvm.exp10", MATH.taking(10).giving(Formula::Math(Exp10))),
    ("llvm.log", MATH.giving(Formula::Math(Log))),
    ("llvm.log10", MATH.giving(Formula::Math(Log10))),
    ("llvm.pow", MATH.taking(65).giving(Formula::Pair(PairFunction::Power))),
    ("llvm.a{sin,cos,tan} llvm.{sinh,cosh,tanh,powi,frexp}", MATH),

    // The first argument is the pipe, and the packet's size follows the packet.
    ("__read_pipe_2", PIPE.touching(&[reads(0, Bytes(2)), writes(1, Bytes(2))])),
    ("__read_pipe_4", PIPE.touching(&[reads(0, Bytes(4)), writes(3, Bytes(4))])),
    ("__write_pipe_2", PIPE.touching(&[reads(1, Bytes(2)), writes(0, Bytes(2))])),
    ("__write_pipe_4", PIPE.touching(&[reads(3, Bytes(4)), writes(0, Bytes(4))])),
    ("__{reserve,commit}_{read,write}_pipe __get_pipe_{num,max}_packets_{ro,wo}", PIPE),
    ("__work_group_{reserve,commit}_{read,write}_pipe", effect(Effect::TeamPipe(Team::WorkGroup)).costing(Cost::Barrier)),
    ("__sub_group_{reserve,commit}_{read,write}_pipe", effect(Effect::TeamPipe(Team::SubGroup))),
    ("__enqueue_kernel_{basic,varargs}", effect(Effect::Enqueue)),
    ("__enqueue_kernel_{basic_events,events_varargs}", effect(Effect::Enqueue).touching(&[reads(4, Unsized), writes(5, Unsized)])),
    ("__get_kernel_{work_group_size,preferred_work_group_size_multiple}_impl", FREE),
    ("__get_kernel_{max_sub_group_size,sub_group_count}_for_ndrange_impl __translate_sampler_initializer", FREE),
    ("__to_{global,local,private}", FREE.giving(Formula::Identity)),
];
