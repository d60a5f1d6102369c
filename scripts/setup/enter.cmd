@echo off
rem enter run/dev/ci PROGRAM [ARGS]: finds a Python, then runs a program of the locked environment.
setlocal
set "here=%~dp0"
set found=

rem Taichi has no wheels after 3.13, so a newer Python is the second choice.
set "best=sys.version_info[:2] in [(3, 11), (3, 12), (3, 13)]"
set "usable=sys.version_info[:2] == max(sys.version_info[:2], (3, 11))"

if defined PYTHON goto named
set "condition=%best%"
call :try python
call :try py -3.13
call :try py -3.12
call :try py -3.11
set "condition=%usable%"
call :try py -3.14
call :try python
call :try py -3
if defined found goto enter
echo clothsim needs Python 3.11 or later. Install it, or name it: set PYTHON=C:\path\to\python.exe 1>&2
exit /b 2

:named
set "condition=%usable%"
call :try "%PYTHON:"=%"
if defined found goto enter
echo PYTHON="%PYTHON:"=%" is not Python 3.11 or later. 1>&2
exit /b 2

:enter
%found% -B "%here%prepare.py" %*
exit /b %errorlevel%

:try
if defined found exit /b
%* -ISc "import sys; sys.exit(not (%condition%))" >nul 2>nul <nul
if %errorlevel% equ 0 set found=%*
exit /b
