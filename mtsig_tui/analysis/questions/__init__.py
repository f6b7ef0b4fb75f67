"""What users ask beyond a p-value: ranks, slices, power, cost, causes and the gate."""
