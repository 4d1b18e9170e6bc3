//! clang's own builtins, as a source spells them. In IR they are instructions or intrinsics.

use super::Row;
use super::entry::Extent::*;
use super::entry::*;

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    // Atomics. The forms without `_n` pass their values through pointers.
    ("__{,scoped_}atomic_fetch_{add,sub,and,or,xor,nand,min,max}", ATOMIC_UPDATE),
    ("__{,scoped_}atomic_{add,sub,and,or,xor,nand,min,max}_fetch", ATOMIC_UPDATE),
    ("__{,scoped_}atomic_exchange_n __atomic_test_and_set", ATOMIC_UPDATE),
    ("__{,scoped_}atomic_load_n", ATOMIC_LOAD),
    ("__{,scoped_}atomic_store_n __atomic_clear", ATOMIC_STORE),
    ("__{,scoped_}atomic_compare_exchange_n", ATOMIC_COMPARE),
    ("__{,scoped_}atomic_load", ATOMIC.touching(&[reads(0, Pointee), writes(1, Pointee)])),
    ("__{,scoped_}atomic_store", ATOMIC.touching(&[writes(0, Pointee), reads(1, Pointee)])),
    ("__{,scoped_}atomic_exchange", ATOMIC.touching(&[updates(0, Pointee), reads(1, Pointee), writes(2, Pointee)])),
    ("__{,scoped_}atomic_compare_exchange", ATOMIC.touching(&[updates(0, Pointee), updates(1, Pointee), reads(2, Pointee)])),
    ("__{c11,opencl,hip}_atomic_fetch_{add,sub,and,or,xor,min,max} __c11_atomic_fetch_nand", ATOMIC_UPDATE),
    ("__{c11,opencl,hip}_atomic_exchange", ATOMIC_UPDATE),
    ("__{c11,opencl,hip}_atomic_compare_exchange_{strong,weak}", ATOMIC_COMPARE),
    ("__{c11,opencl,hip}_atomic_load", ATOMIC_LOAD),
    ("__{c11,opencl,hip}_atomic_store __{c11,opencl}_atomic_init", ATOMIC_STORE),
    ("__sync_fetch_and_{add,sub,and,or,xor,nand}{,_1,_2,_4,_8,_16} __sync_fetch_and_{,u}{min,max}", ATOMIC_UPDATE),
    ("__sync_{add,sub,and,or,xor,nand}_and_fetch{,_1,_2,_4,_8,_16}", ATOMIC_UPDATE),
    ("__sync_{bool_compare_and_swap,val_compare_and_swap,lock_test_and_set,swap}{,_1,_2,_4,_8,_16}", ATOMIC_UPDATE),
    ("__sync_lock_release{,_1,_2,_4,_8,_16}", ATOMIC_STORE),
    ("__sync_synchronize __{,c11_}atomic_{thread,signal}_fence", FENCE),

    // Hints, and what the compiler answers
    ("__builtin_{expect,expect_with_probability,unpredictable,assume_aligned}", FREE.giving(Formula::Identity)),
    ("__builtin_{assume,unreachable,prefetch,constant_p,classify_type,object_size,astype}", FREE),
    ("__builtin_{inf,huge_val,nan,nans}{,f,f16} __builtin_shufflevector", FREE),
    ("__builtin_{,debug}trap", effect(Effect::Trap)),
    ("__builtin_read{cycle,steady}counter", effect(Effect::Clock)),
    ("__builtin_printf", effect(Effect::Print)),

    // Integers
    ("__builtin_{clz,ctz}{,s,l,ll,g} __builtin_popcount{,l,ll,g} __builtin_{ffs,parity,clrsb}{,l,ll}", INTEGER),
    ("__builtin_bswap{16,32,64} __builtin_{bitreverse,rotateleft,rotateright}{8,16,32,64}", INTEGER),
    ("__builtin_{,l,ll}abs __builtin_{convertvector,align_up,align_down,is_aligned}", INTEGER),
    ("__builtin_elementwise_{add_sat,sub_sat,bitreverse} __builtin_reduce_{add,mul,and,or,xor,min,max}", INTEGER),
    ("__builtin_{add,sub,mul}_overflow", INTEGER.touching(&[writes(2, Pointee)])),
    ("__builtin_{s,u}{add,sub,mul}{,l,ll}_overflow", INTEGER.touching(&[writes(2, Pointee)])),
    ("__builtin_{add,sub}c{,b,s,l,ll}", INTEGER.touching(&[writes(3, LikeResult)])),

    // Math
    ("__builtin_fma{,f,f16} __builtin_elementwise_fma", FUSED),
    ("__builtin_{fabs,fmin,fmax,floor,ceil,round,roundeven,trunc,rint,copysign,ldexp}{,f,f16}", SIMPLE_MATH),
    ("__builtin_{nearbyint,fdim,lrint,llrint,lround,llround,canonicalize,scalbn}{,f}", SIMPLE_MATH),
    ("__builtin_elementwise_{abs,min,max,floor,ceil,round,roundeven,trunc,rint,nearbyint,copysign}", SIMPLE_MATH),
    ("__builtin_sqrt{,f,f16} __builtin_elementwise_sqrt", NATIVE_MATH),
    ("__builtin_{,a}{sin,cos,tan}{,h}{,f} __builtin_{exp,exp2,exp10,expm1,log,log2,log10,log1p,logb}{,f}", MATH),
    ("__builtin_{atan2,pow,powi,cbrt,hypot,erf,erfc,lgamma,tgamma,fmod,remainder,nextafter,ilogb}{,f}", MATH),
    ("__builtin_elementwise_{sin,cos,tan,asin,acos,atan,sinh,cosh,tanh,exp,exp2,log,log2,log10,pow}", MATH),
    ("__builtin_modf{,f}", MATH.touching(&[writes(1, LikeResult)])),
    ("__builtin_frexp{,f}", MATH.touching(&[writes(1, IntPerLane)])),
    ("__builtin_remquo{,f}", MATH.touching(&[writes(2, IntPerLane)])),
    ("__builtin_is{nan,inf,inf_sign,finite,normal,subnormal,zero,signaling,fpclass,unordered}", INTEGER),
    ("__builtin_is{greater,less}{,equal} __builtin_{islessgreater,fpclassify} __builtin_signbit{,f}", INTEGER),

    // Memory
    ("__builtin_{memcpy,memcpy_inline,memmove}", MOVE.touching(&[reads(1, Bytes(2)), writes(0, Bytes(2))])),
    ("__builtin_memset{,_inline}", MOVE.touching(&[writes(0, Bytes(2))])),
    ("__builtin_nontemporal_load __builtin_load_half{,f}", MOVE.touching(&[reads(0, Pointee)])),
    ("__builtin_nontemporal_store __builtin_store_half{,f}", MOVE.touching(&[writes(1, Pointee)])),
];
