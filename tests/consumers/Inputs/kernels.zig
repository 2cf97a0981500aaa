const std = @import("std");

fn steps(start: u32) u32 {
    var n = start;
    var count: u32 = 0;
    while (n != 1) : (count += 1) n = if (n & 1 == 0) n / 2 else 3 * n + 1;
    return count;
}

export fn collatz(out: [*]addrspace(.global) u32, count: u32) callconv(.amdgcn_kernel) void {
    const i = @workGroupId(0) * 4 + @workItemId(0);
    if (i < count) out[i] = steps(i + 1);
}

export fn median(rows: [*]addrspace(.global) [5]f32) callconv(.amdgcn_kernel) void {
    var row = rows[@workItemId(0)];
    std.sort.insertion(f32, &row, {}, std.sort.asc(f32));
    rows[@workItemId(0)][0] = row[2];
}
