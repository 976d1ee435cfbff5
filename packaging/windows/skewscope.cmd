@"%~dp0runtime\python.exe" -I -X utf8 -m main %*
