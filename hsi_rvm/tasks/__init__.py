"""What is learned: classes, quantities or fractions. A task tells the rest what it needs."""
