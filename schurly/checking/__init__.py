"""Running a user's file of claims and declarations, and reporting on it."""
