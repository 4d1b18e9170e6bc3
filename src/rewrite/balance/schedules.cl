// The fixed text of each schedule, in pieces that `//#` names. `template.rs` puts a prefix for each `@` and a value for
// each `$WORD`. It keeps a line with `//+ word` only where that holds, and repeats one with `$NAME` for each reduced value.
//# offsets
// The edges before a row: those within its block of $GROUP rows, and those of the blocks before.
uint @offset(__global const uint *@offsets, uint @rows, uint @at) {
    return @offsets[@at] + @offsets[@rows + @at / $GROUP];
}

uint @edges(__global const uint *@offsets, uint @rows) {
    return @offsets[@rows + (@rows + $GROUP - 1) / $GROUP];
}

// The edges that each group takes: whole rounds of its work-items.
uint @share(uint @total) {
    return ((@total + $GROUPS - 1) / $GROUPS + $GROUP - 1) / $GROUP * $GROUP;
}

// The rows from `low` to before `high` hold the edges from `start` to before `end`.
typedef struct {
    uint @low, @high, @start, @end;
} @range;

// Narrows a range to the one row that holds an edge.
void @search(__global const uint *@offsets, uint @rows, @range *@in, uint @edge) {
    for (uint @probes = 0; @in->@high - @in->@low > 1; @probes++) {
        uint @width = @in->@high - @in->@low, @step = @width / 2;
        if (@probes < $INTERPOLATIONS) @step = clamp((uint)((float)(@edge - @in->@start) * @width / (@in->@end - @in->@start)), 1u, @width - 1); //+ interpolates
        uint @first = @offset(@offsets, @rows, @in->@low + @step);
        if (@first <= @edge) {
            @in->@low += @step;
            @in->@start = @first;
        } else {
            @in->@high = @in->@low + @step;
            @in->@end = @first;
        }
    }
}

// The sum of the group's values up to this work-item's own.
uint @running_sum(__local uint *@sums, uint @value) {
    uint @lane = get_local_id(0);
    @sums[@lane] = @value;
    for (uint @step = 1; @step < $GROUP; @step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        @value += @lane >= @step ? @sums[@lane - @step] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        @sums[@lane] = @value;
    }
    return @value;
}

//# rows
__kernel $SIZED void $KERNEL($PARAMETERS) {
    __local uint @sums[$GROUP]; //+ staged
    uint @row = get_global_id(0), @trips = 0;
    if (@row < @rows) {
        @saved[@row].@trips = @saved[@row].@reached = 0;
        @before($ARGUMENTS, @saved + @row);
        @trips = @saved[@row].@trips;
    }
    uint @through = @running_sum(@sums, @trips); //+ staged
    if (@row < @rows) @offsets[@row] = @through - @trips; //+ staged
    if (get_local_id(0) == $GROUP - 1) @offsets[@rows + get_group_id(0)] = @through; //+ staged
}

//# scan
// One group turns each block's edges into the edges before it, and leaves the total after the last.
__kernel $SIZED void $KERNEL($PARAMETERS) {
    __local uint @sums[$GROUP];
    __global uint *@counts = @offsets + @rows;
    uint @blocks = (@rows + $GROUP - 1) / $GROUP, @each = (@blocks + $GROUP - 1) / $GROUP, @own = 0;
    uint @from = min((uint)get_local_id(0) * @each, @blocks), @to = min(@from + @each, @blocks);
    for (uint @block = @from; @block < @to; @block++) @own += @counts[@block];
    uint @passed = @running_sum(@sums, @own) - @own;
    for (uint @block = @from; @block < @to; @block++) {
        uint @count = @counts[@block];
        @counts[@block] = @passed;
        @passed += @count;
    }
    if (get_local_id(0) == $GROUP - 1) @counts[@blocks] = @passed;
}

//# edges in two stages
__kernel $SIZED void $KERNEL($PARAMETERS) {
    __local uint @owners[$GROUP]; //+ reduces
    __local $TYPE @$NAME_parts[$GROUP];
    uint @lane = get_local_id(0), @total = @edges(@offsets, @rows);
    uint @from = min((uint)get_group_id(0) * @share(@total), @total), @to = min(@from + @share(@total), @total);
    // The first stage finds the group's rows.
    @range @group = {0, @rows, 0, @total};
    if (@from < @to) {
        @range @head = @group;
        @search(@offsets, @rows, &@head, @from);
        @group.@low = @head.@low;
        @group.@start = @head.@start;
        @search(@offsets, @rows, &@group, @to - 1);
        @group.@low = @head.@low;
        @group.@start = @head.@start;
    }
    for (uint @round = @from; @round < @to; @round += $GROUP) {
        uint @edge = @round + @lane, @row = @rows;
        $TYPE @$NAME_part = 0;
        if (@edge < @to) {
            // The second stage finds this edge's row among them. The next edge's is no earlier.
            @range @found = @group;
            @search(@offsets, @rows, &@found, @edge);
            @row = @group.@low = @found.@low;
            @group.@start = @found.@start;
            @$NAME_part = $START;
            @trip($ARGUMENTS, @saved + @row, @edge - @found.@start$POINTERS);
        }
        $JOIN
        // A row that began in an earlier group gets this group's part when the rows are finished. //+ reduces
        if (@is_last) { //+ reduces
            bool @began_earlier = @group.@start < @from; //+ reduces
            __global @state *@into = @saved + (@began_earlier ? @rows + get_group_id(0) : @row); //+ reduces
            @into->@$NAME_total = @began_earlier && @round == @from ? @$NAME_part : @$NAME_join(@into->@$NAME_total, @$NAME_part);
        } //+ reduces
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); //+ reduces
    }
}

//# edges by warps
__kernel $SIZED void $KERNEL($PARAMETERS) {
    __local uint @owners[$GROUP]; //+ reduces
    __local $TYPE @$NAME_parts[$GROUP];
    uint @lane = get_local_id(0), @row = min(get_global_id(0) / $WARP, (size_t)@rows);
    uint @trips = @row < @rows ? @saved[@row].@trips : 0;
    $TYPE @$NAME_part = 0;
    if (@trips) @$NAME_part = $START;
    for (uint @index = @lane % $WARP; @index < @trips; @index += $WARP)
        @trip($ARGUMENTS, @saved + @row, @index$POINTERS);
    $JOIN
    if (@is_last && @trips) @saved[@row].@$NAME_total = @$NAME_join(@saved[@row].@$NAME_total, @$NAME_part);
}

//# join
// The last work-item of each row gathers the parts of those before it.
@owners[@lane] = @row;
@$NAME_parts[@lane] = @$NAME_part;
for (uint @step = 1; @step < $REACH; @step *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    bool @joins = @lane >= @step && @owners[@lane >= @step ? @lane - @step : 0] == @row;
    if (@joins) @$NAME_part = @$NAME_join(@$NAME_parts[@lane - @step], @$NAME_part);
    barrier(CLK_LOCAL_MEM_FENCE);
    @$NAME_parts[@lane] = @$NAME_part;
}
barrier(CLK_LOCAL_MEM_FENCE);
bool @is_last = @row < @rows && (@lane == $GROUP - 1 || @owners[@lane + 1] != @row);
//# finish
__kernel $SIZED void $KERNEL($PARAMETERS) {
    uint @row = get_global_id(0);
    if (@row >= @rows || !@saved[@row].@reached) return;
    __global @state *@own = @saved + @row;
    if (@own->@trips) { //+ carries
        uint @first = @offset(@offsets, @rows, @row), @each = @share(@edges(@offsets, @rows)); //+ carries
        for (uint @group = @first / @each + 1; @group <= (@first + @own->@trips - 1) / @each; @group++) { //+ carries
            @own->@$NAME_total = @$NAME_join(@own->@$NAME_total, @saved[@rows + @group].@$NAME_total); //+ carries
        } //+ carries
    } //+ carries
    @after($ARGUMENTS, @own);
}

