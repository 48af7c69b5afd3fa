"""What is learned: classes, quantities or fractions. Nothing else asks which it is."""
