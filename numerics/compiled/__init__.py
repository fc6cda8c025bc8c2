"""Matrix code traced into machine code, with one system of a batch in each SIMD lane."""
