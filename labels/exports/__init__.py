"""The report and the workbook of a medicine's labels."""
