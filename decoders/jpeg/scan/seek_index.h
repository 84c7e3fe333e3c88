// A seek index lets a decoder start in the middle of a baseline scan. The host and the kernels both
// compile this file.
//
// Each restart segment is cut into runs of equally many MCUs, and the index has a point for each
// run. The points are followed by the scan without its stuffing, in which each segment starts on a
// granule.

// The decoder's state just after the first DC coefficient of a run.
typedef struct {
  uint bit;      // from the start of the scan
  ushort dc[4];  // the latest DC value of each component
} SeekPoint;

typedef struct {
  uint mcus;          // MCUs in a run; a segment's last run may have fewer
  uint segment_mcus;  // MCUs in a restart segment; the scan's last may have fewer
  uint runs_in_segment;
} Runs;

FUNCTION uint run_with(Runs runs, uint mcu) {
  return mcu / runs.segment_mcus * runs.runs_in_segment + mcu % runs.segment_mcus / runs.mcus;
}

FUNCTION uint first_mcu_of(Runs runs, uint run) {
  return run / runs.runs_in_segment * runs.segment_mcus + run % runs.runs_in_segment * runs.mcus;
}
