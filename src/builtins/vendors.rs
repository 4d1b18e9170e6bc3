//! The vendors' extensions of OpenCL C.

use super::Row;
use super::entry::Extent::*;
use super::entry::*;

const BLOCK: Builtin = SUB_GROUP.costing(Cost::Move);

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    ("amd_{max3,min3,median3}", SIMPLE_MATH),
    ("amd_{bitalign,bytealign,lerp,bfm,bfe,pack} amd_unpack{0,1,2,3}", INTEGER),
    ("amd_{sad,sad4,sadhi,sadd,sadw,msad,qsad,mqsad}", INTEGER),
    ("arm_dot{,_acc,_acc_sat}", INTEGER),
    ("intel_sub_group_shuffle{,_xor,_up,_down} intel_sub_group_broadcast", SUB_GROUP),
    ("intel_sub_group_{reduce,scan_exclusive,scan_inclusive}_{add,min,max}", SUB_GROUP),
    ("intel_sub_group_block_read{,_uc,_us,_ui,_ul}{,2,4,8,16}", BLOCK.touching(&[reads(0, SubGroupBlock)])),
    ("intel_sub_group_block_write{,_uc,_us,_ui,_ul}{,2,4,8,16}", BLOCK.touching(&[writes(0, SubGroupBlock)])),
];
