// The limits of src/base/limits.h that the worker is first to meet.

export const LIMIT_ROW_BYTES = 64 << 20;
export const LIMIT_NESTING = 256;
export const LIMIT_RESPONSE_BYTES = 256 << 20;
export const LIMIT_FETCHED_BYTES = 2 ** 31;
export const DISK_RESERVE_BYTES = 1 << 30;
