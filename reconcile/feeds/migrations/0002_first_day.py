from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("feeds", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="arrival",
            name="first_day",
            field=models.DateField(help_text="The earliest that a waiting file gives.", null=True),
        ),
    ]
