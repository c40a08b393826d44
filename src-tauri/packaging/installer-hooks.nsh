; What the Windows installer does for the command line, of which Tauri's own script knows only the file.

; With "+" it adds the install folder to the user's PATH, and with "-" it takes it out.
!macro ChangeUserPath SIGN
  ReadRegStr $0 HKCU "Environment" "Path"
  ; NSIS reads a text that is too long for it as an empty one. So Windows is asked for the size, in bytes.
  System::Call 'advapi32::RegGetValueW(p 0x80000001, w "Environment", w "Path", i 0x1000ffff, p 0, p 0, *i 0 r1) i .r2'
  StrLen $3 "$INSTDIR"
  IntOp $1 $1 / 2
  IntOp $1 $1 + $3
  IntOp $1 $1 + 8
  ; 2 means that the user has no PATH of their own yet.
  ${If} $2 = 0
  ${OrIf} $2 = 2
  ${AndIf} $1 < ${NSIS_MAX_STRLEN}
    ${WordAdd} "$0" ";" "${SIGN}$INSTDIR" $1
    WriteRegExpandStr HKCU "Environment" "Path" "$1"
    SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=2000
  ${Else}
    DetailPrint "PATH is too long to be changed here, and was left as it is. The merak command is in $INSTDIR."
  ${EndIf}
!macroend

; A host may be running merak.exe as a tap.
!macro NSIS_HOOK_PREINSTALL
  !insertmacro CheckIfAppIsRunning "$INSTDIR\merak.exe" "Merak's command line"
!macroend

!macro NSIS_HOOK_POSTINSTALL
  !insertmacro ChangeUserPath "+"
!macroend

!macro NSIS_HOOK_PREUNINSTALL
  !insertmacro CheckIfAppIsRunning "$INSTDIR\merak.exe" "Merak's command line"
!macroend

!macro NSIS_HOOK_POSTUNINSTALL
  !insertmacro ChangeUserPath "-"
!macroend
