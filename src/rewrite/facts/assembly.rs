//! Which inline PTX means the same for whichever work-item runs it, and whenever that is.

/// The instructions that compute from their operands, or touch memory through them.
const PLAIN_INSTRUCTIONS: &str = "abs add and atom bfe bfi bfind bmsk brev clz cnot copysign cos cvt cvta div dp2a \
    dp4a ex2 fma ld ldu lg2 lop3 mad mad24 max membar min mov mul mul24 neg not or popc prefetch prmt rcp red rem \
    rsqrt sad selp set setp shf shl shr sin slct sqrt st sub szext tanh testp vabsdiff vadd vmad vmax vmin vset vshl \
    vshr vsub xor";
const CARRY_INSTRUCTIONS: [&str; 3] = ["addc", "subc", "madc"];
/// How the names start of the registers that tell where a work-item runs.
const PLACE_REGISTERS: [&str; 11] =
    ["%tid", "%ntid", "%lane", "%warp", "%nwarp", "%cta", "%ncta", "%smid", "%nsmid", "%grid", "%cluster"];

/// Why this assembly cannot be repeated or moved, if it cannot.
pub fn obstacle(text: &str) -> Option<String> {
    // LLVM writes an operand as `$0`, so whatever has a `%` is a named register.
    let declares_registers = text.contains(".reg");
    let names_place = PLACE_REGISTERS.iter().any(|register| text.contains(register));
    if text.contains('%') && (!declares_registers || names_place) {
        return Some("this assembly depends on where the work-item runs".into());
    }
    let mut sets_carry = false;
    for statement in text.split([';', '\n']) {
        let statement = statement.trim_start_matches(|letter: char| letter.is_whitespace() || "{}$()".contains(letter));
        // A predicate may stand in front, as in `@p add.s32`.
        let Some(instruction) = statement.split_whitespace().find(|word| !word.starts_with('@')) else { continue };
        let name = instruction.split('.').next().unwrap_or_default();
        if CARRY_INSTRUCTIONS.contains(&name) {
            if !sets_carry {
                return Some("this assembly takes a carry from the statement before it".into());
            }
        } else if !instruction.starts_with(".reg") && !PLAIN_INSTRUCTIONS.split_whitespace().any(|plain| plain == name)
        {
            return Some(format!("`{instruction}` in this assembly is not known to concern only its own work-item"));
        }
        sets_carry |= instruction.contains(".cc");
    }
    None
}

#[cfg(test)]
mod tests {
    use super::obstacle;

    #[test]
    fn only_assembly_that_stands_alone_passes() {
        for text in ["", "add.cc.u32 $0, $1, $2;\n addc.u32 $3, $4, 0;", "$( .reg .pred p; @p mov.b32 $0, 1; $)"] {
            assert_eq!(obstacle(text), None, "{text}");
        }
        for text in ["mov.u32 $0, %laneid;", "shfl.sync.b32 $0, $1, 1, 31, -1;", "addc.u32 $0, $1, $2;", "v_add $0"] {
            assert!(obstacle(text).is_some(), "{text}");
        }
    }
}
