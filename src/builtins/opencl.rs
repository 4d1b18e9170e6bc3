//! OpenCL C 1.0 to 3.0, with the Khronos extensions.

use super::Row;
use super::entry::Extent::*;
use super::entry::MathFunction::*;
use super::entry::*;

const CONTIGUOUS: Extent = Elements { count: 2, stride: None };
const STRIDED: Extent = Elements { count: 2, stride: Some(3) };
const PIPE: Builtin = effect(Effect::Pipe);
const EVENT: Builtin = effect(Effect::Event);

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    // Ids and sizes
    ("get_global_id", query(Query::GlobalId)),
    ("get_global_size", query(Query::GlobalSize)),
    ("get_global_offset", query(Query::GlobalOffset)),
    ("get_local_id", query(Query::LocalId)),
    ("get_local_size", query(Query::LocalSize)),
    ("get_enqueued_local_size", query(Query::EnqueuedLocalSize)),
    ("get_group_id", query(Query::GroupId)),
    ("get_num_groups", query(Query::GroupCount)),
    ("get_work_dim", query(Query::Dimensions)),
    ("get_global_linear_id", query(Query::GlobalLinearId)),
    ("get_local_linear_id", query(Query::LocalLinearId)),
    ("get_sub_group_size", query(Query::SubGroupSize)),
    ("get_max_sub_group_size", query(Query::MaxSubGroupSize)),
    ("get_{,enqueued_}num_sub_groups", query(Query::SubGroupCount)),
    ("get_sub_group_id", query(Query::SubGroupId)),
    ("get_sub_group_local_id", query(Query::SubGroupLocalId)),
    ("get_sub_group_{eq,ge,gt,le,lt}_mask", query(Query::SubGroupMask)),

    // Conversions
    ("convert_{,u}{char,short,int,long}{,2,3,4,8,16}", INTEGER.giving(Formula::Convert)),
    ("convert_{half,float,double}{,2,3,4,8,16}", INTEGER.giving(Formula::Convert)),
    ("convert_{,u}{char,short,int,long}{,2,3,4,8,16}_sat", INTEGER),
    ("convert_{,u}{char,short,int,long}{,2,3,4,8,16}{,_sat}_rt{e,z,p,n}", INTEGER),
    ("convert_{half,float,double}{,2,3,4,8,16}_rt{e,z,p,n}", INTEGER),
    ("as_{,u}{char,short,int,long}{,2,3,4,8,16} as_{half,float,double}{,2,3,4,8,16}", FREE),
    ("as_{size_t,ptrdiff_t,intptr_t,uintptr_t} get_fence to_{global,local,private}", FREE),

    // Math
    ("fma mad", FUSED),
    ("min fmin", SIMPLE_MATH.giving(Formula::Min)),
    ("max fmax", SIMPLE_MATH.giving(Formula::Max)),
    ("clamp", SIMPLE_MATH.giving(Formula::Clamp)),
    ("abs fabs", SIMPLE_MATH.giving(Formula::Abs)),
    ("floor", SIMPLE_MATH.giving(Formula::Math(Floor))),
    ("ceil", SIMPLE_MATH.giving(Formula::Math(Ceil))),
    ("round", SIMPLE_MATH.giving(Formula::Math(Round))),
    ("trunc", SIMPLE_MATH.giving(Formula::Math(Trunc))),
    ("dot", SIMPLE_MATH.giving(Formula::Dot)),
    ("rint copysign sign step smoothstep mix fdim {max,min}mag degrees radians ldexp cross", SIMPLE_MATH),
    ("{,native_,half_}sqrt", NATIVE_MATH.giving(Formula::Math(Sqrt))),
    ("{native,half}_log2", NATIVE_MATH.giving(Formula::Math(Log2))),
    ("{native,half}_exp2", NATIVE_MATH.giving(Formula::Math(Exp2))),
    ("{native,half}_divide", NATIVE_MATH.giving(Formula::Divide)),
    ("{,fast_}length", NATIVE_MATH.giving(Formula::Length)),
    ("{,fast_}distance", NATIVE_MATH.giving(Formula::Distance)),
    ("rsqrt {,fast_}normalize {native,half}_{sin,cos,tan,exp,exp10,log,log10,powr,recip,rsqrt}", NATIVE_MATH),
    ("log2", MATH.giving(Formula::Math(Log2))),
    ("exp2", MATH.giving(Formula::Math(Exp2))),
    ("hypot", MATH.giving(Formula::Hypot)),
    ("{,a}{sin,cos,tan}{,h,pi} atan2{,pi} exp{,10,m1} log{,10,1p,b} ilogb pow{,n,r} rootn cbrt", MATH),
    ("erf{,c} {l,t}gamma fmod remainder nan nextafter", MATH),
    ("fract", SIMPLE_MATH.touching(&[writes(1, LikeResult)])),
    ("sincos modf", MATH.touching(&[writes(1, LikeResult)])),
    ("frexp lgamma_r", MATH.touching(&[writes(1, IntPerLane)])),
    ("remquo", MATH.touching(&[writes(2, IntPerLane)])),

    // Integers, comparisons and selections
    ("abs_diff", INTEGER.giving(Formula::AbsoluteDifference)),
    ("mul24", INTEGER.giving(Formula::Multiply)),
    ("mad24", INTEGER.giving(Formula::MultiplyAdd)),
    ("sub_sat", INTEGER.giving(Formula::SaturatingSubtract)),
    ("clz", INTEGER.giving(Formula::LeadingZeros)),
    ("ctz", INTEGER.giving(Formula::TrailingZeros)),
    ("popcount", INTEGER.giving(Formula::Popcount)),
    ("select", INTEGER.giving(Formula::Select)),
    ("any", INTEGER.giving(Formula::Any)),
    ("all", INTEGER.giving(Formula::All)),
    ("{add,mad}_sat {,r}hadd {mul,mad}_hi rotate upsample bitselect shuffle{,2} signbit", INTEGER),
    ("bit_reverse bitfield_{insert,extract_signed,extract_unsigned}", INTEGER),
    ("dot_acc_sat dot{,_acc_sat}_4x8packed_{uu_uint,ss_int,us_int,su_int}", INTEGER),
    ("is{,not}equal is{greater,less}{,equal} is{lessgreater,finite,inf,nan,normal,ordered,unordered}", INTEGER),

    // Loads and stores
    ("vload{2,3,4,8,16}", MOVE.touching(&[reads(1, Vector { index: 0 })])),
    ("vstore{2,3,4,8,16}", MOVE.touching(&[writes(2, Vector { index: 1 })])),
    ("vload_half{,2,3,4,8,16}", MOVE.touching(&[reads(1, HalfVector { index: 0, aligned: false })])),
    ("vloada_half{,2,3,4,8,16}", MOVE.touching(&[reads(1, HalfVector { index: 0, aligned: true })])),
    ("vstore_half{,2,3,4,8,16}{,_rte,_rtz,_rtp,_rtn}", MOVE.touching(&[writes(2, HalfVector { index: 1, aligned: false })])),
    ("vstorea_half{,2,3,4,8,16}{,_rte,_rtz,_rtp,_rtn}", MOVE.touching(&[writes(2, HalfVector { index: 1, aligned: true })])),
    ("async_work_group_copy", GROUP_COPY.touching(&[reads(1, CONTIGUOUS), writes(0, CONTIGUOUS)])),
    ("async_work_group_strided_copy", GROUP_COPY.touching(&[reads(1, STRIDED), writes(0, STRIDED)])),
    ("async_work_group_copy_{2D2D,3D3D}", GROUP_COPY.touching(&[reads(2, Unsized), writes(0, Unsized)])),
    ("prefetch", INTEGER),

    // Images
    ("read_image{f,h,i,ui}", IMAGE.touching(&[reads(0, Pixel)])),
    ("write_image{f,h,i,ui}", IMAGE.touching(&[writes(0, Pixel)])),
    ("get_image_dim", query(Query::Image("dim"))),
    ("get_image_width", query(Query::Image("width"))),
    ("get_image_height", query(Query::Image("height"))),
    ("get_image_depth", query(Query::Image("depth"))),
    ("get_image_array_size", query(Query::Image("array_size"))),
    ("get_image_channel_data_type", query(Query::Image("channel_data_type"))),
    ("get_image_channel_order", query(Query::Image("channel_order"))),
    ("get_image_num_mip_levels", query(Query::Image("num_mip_levels"))),
    ("get_image_num_samples", query(Query::Image("num_samples"))),

    // Atomics
    ("{atom,atomic}_{add,sub,inc,dec} atomic_fetch_{add,sub}{,_explicit}", ATOMIC_UPDATE.updating(AtomicUpdate::Add)),
    ("{atom,atomic}_min atomic_fetch_min{,_explicit}", ATOMIC_UPDATE.updating(AtomicUpdate::Min)),
    ("{atom,atomic}_max atomic_fetch_max{,_explicit}", ATOMIC_UPDATE.updating(AtomicUpdate::Max)),
    ("{atom,atomic}_and atomic_fetch_and{,_explicit}", ATOMIC_UPDATE.updating(AtomicUpdate::And)),
    ("{atom,atomic}_or atomic_fetch_or{,_explicit}", ATOMIC_UPDATE.updating(AtomicUpdate::Or)),
    ("{atom,atomic}_xor atomic_fetch_xor{,_explicit}", ATOMIC_UPDATE.updating(AtomicUpdate::Xor)),
    ("{atom,atomic}_cmpxchg", ATOMIC_UPDATE.updating(AtomicUpdate::CompareExchange)),
    ("{atom,atomic}_xchg", ATOMIC_UPDATE),
    ("atomic_{exchange,flag_test_and_set}{,_explicit}", ATOMIC_UPDATE),
    ("atomic_compare_exchange_{strong,weak}{,_explicit}", ATOMIC_COMPARE),
    ("atomic_load{,_explicit}", ATOMIC_LOAD),
    ("atomic_init atomic_{store,flag_clear}{,_explicit}", ATOMIC_STORE),

    // Barriers, and functions of a whole team
    ("{,read_,write_}mem_fence atomic_work_item_fence", FENCE),
    ("{,work_group_}barrier async_work_group_copy_fence", barrier(Team::WorkGroup)),
    ("wait_group_events", barrier(Team::WorkGroup).touching(&[reads(1, Unsized)])),
    ("sub_group_barrier", barrier(Team::SubGroup)),
    ("work_group_{all,any,broadcast}", WORK_GROUP),
    ("work_group_{reduce,scan_exclusive,scan_inclusive}_{add,mul,min,max}", WORK_GROUP),
    ("work_group_{reduce,scan_exclusive,scan_inclusive}_{,logical_}{and,or,xor}", WORK_GROUP),
    ("sub_group_{all,any,elect,broadcast,broadcast_first,rotate,clustered_rotate}", SUB_GROUP),
    ("sub_group_{reduce,scan_exclusive,scan_inclusive}_{add,min,max} sub_group_shuffle{,_xor,_up,_down}", SUB_GROUP),
    ("sub_group_{,inverse_}ballot sub_group_ballot_{bit_count,bit_extract,find_lsb,find_msb}", SUB_GROUP),
    ("sub_group_ballot_{exclusive,inclusive}_scan sub_group_non_uniform_{all,any,all_equal,broadcast}", SUB_GROUP),
    ("sub_group_non_uniform_{reduce,scan_exclusive,scan_inclusive}_{add,mul,min,max}", SUB_GROUP),
    ("sub_group_non_uniform_{reduce,scan_exclusive,scan_inclusive}_{,logical_}{and,or,xor}", SUB_GROUP),
    ("sub_group_clustered_reduce_{add,mul,min,max} sub_group_clustered_reduce_{,logical_}{and,or,xor}", SUB_GROUP),

    // Pipes. The packet is the second argument, or the fourth after a reservation.
    ("read_pipe", PIPE.touching(&[writes(1, Pointee), writes(3, Pointee)])),
    ("write_pipe", PIPE.touching(&[reads(1, Pointee), reads(3, Pointee)])),
    ("{reserve,commit}_{read,write}_pipe get_pipe_{num,max}_packets", PIPE),
    ("work_group_{reserve,commit}_{read,write}_pipe", effect(Effect::TeamPipe(Team::WorkGroup)).costing(Cost::Barrier)),
    ("sub_group_{reserve,commit}_{read,write}_pipe", effect(Effect::TeamPipe(Team::SubGroup))),
    ("is_valid_reserve_id", INTEGER),

    // Kernels that start kernels
    ("enqueue_kernel", effect(Effect::Enqueue).touching(&[reads(4, Unsized), writes(5, Unsized)])),
    ("enqueue_marker", EVENT.touching(&[reads(2, Unsized), writes(3, Unsized)])),
    ("capture_event_profiling_info", EVENT.touching(&[writes(2, Unsized)])),
    ("{retain,release,create_user,is_valid}_event set_user_event_status", EVENT),
    ("get_default_queue ndrange_1D get_kernel_{work_group_size,preferred_work_group_size_multiple}", FREE),
    ("get_kernel_{max_sub_group_size,sub_group_count}_for_ndrange", FREE),
    ("ndrange_{2,3}D", FREE.touching(&[reads(0, Unsized), reads(1, Unsized), reads(2, Unsized)])),

    // The rest. `printf` reads only string literals.
    ("printf", effect(Effect::Print)),
    ("clock_read_{,hilo_}{device,work_group,sub_group}", effect(Effect::Clock)),
];
