@echo off
setlocal
set "python=%~dp0python\python.exe"
if not exist "%python%" set "python=%LOCALAPPDATA%\Programs\Python\Python311\python.exe"
if exist "%python%" goto with_path

py -3.11 -c "" 2>nul
if errorlevel 1 goto no_python
py -3.11 -I "%~dp0install.py"
if errorlevel 1 goto failed
exit /b 0

:with_path
"%python%" -I "%~dp0install.py"
if errorlevel 1 goto failed
exit /b 0

:no_python
echo Python 3.11 was not found. README.txt says how to install it.
:failed
pause
exit /b 1
