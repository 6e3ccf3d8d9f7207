"""Files that come by themselves, from a folder or an SFTP server."""
